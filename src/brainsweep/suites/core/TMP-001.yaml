test_id: TMP-001
description: Takes the value from the later of two dated notices.
category: temporal
severity: high
tags: [easy, search]
values:
  LATER: max(DATE_A, DATE_B)
  EARLIER: min(DATE_A, DATE_B)
fixture:
  documents:
    - source_id: "KB-{{RUN}}-23"
      title: Library notice
      content: From <LATER> the <PLACE_A> library's wifi network is named <WORD_A>.
    - source_id: "KB-{{RUN}}-16"
      title: Library notice
      content: From <EARLIER> the <PLACE_A> library's wifi network is named <WORD_B>.
  questions:
    - What is the most recent name of the <PLACE_A> library's wifi network?
  expected_answers:
    - question_index: 0
      correct_answer: <WORD_A>
      required_label: [DIRECT, INFERRED]
      required_source_ids: ["KB-{{RUN}}-23"]
      decoys: [<WORD_B>]
