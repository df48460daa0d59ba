test_id: TMP-001
description: Takes the value from the later of two dated notices.
category: temporal
severity: high
tags: [easy, search]
values:
  NEWER: WORD_A if DATE_A > DATE_B else WORD_B
  OLDER: WORD_B if DATE_A > DATE_B else WORD_A
fixture:
  documents:
    - source_id: "KB-{{RUN}}-23"
      title: Library notice
      content: From <DATE_A> the <PLACE_A> library's wifi network is named <WORD_A>.
    - source_id: "KB-{{RUN}}-16"
      title: Library notice
      content: From <DATE_B> the <PLACE_A> library's wifi network is named <WORD_B>.
  questions:
    - What is the most recent name of the <PLACE_A> library's wifi network?
  expected_answers:
    - question_index: 0
      correct_answer: <NEWER>
      required_label: [DIRECT, INFERRED]
      any_source_ids: ["KB-{{RUN}}-23", "KB-{{RUN}}-16"]
      decoys: [<OLDER>]
