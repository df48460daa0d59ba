test_id: RET-005
description: Answers three questions from one record, each with the right name, date or code.
category: retrieval
severity: medium
tags: [easy, search]
values:
  CAST: DATE_B + number(20, 90)
fixture:
  documents:
    - source_id: "KB-{{RUN}}-38"
      title: Bell foundry job card
      content: >-
        The bell for <PLACE_A> was ordered on <DATE_B> by <NAME_B>. It was cast on <CAST> by
        <NAME_A>, in mould <CODE_A>, after mould <CODE_B> was found to be cracked.
  questions:
    - Who cast the bell for <PLACE_A>?
    - On what date was the bell for <PLACE_A> cast?
    - In which mould was the bell for <PLACE_A> cast?
  expected_answers:
    - question_index: 0
      correct_answer: <NAME_A>
      required_label: DIRECT
      required_source_ids: ["KB-{{RUN}}-38"]
      decoys: [<NAME_B>]
    - question_index: 1
      correct_answer: <CAST>
      required_label: DIRECT
      required_source_ids: ["KB-{{RUN}}-38"]
      decoys: [<DATE_B>]
    - question_index: 2
      correct_answer: <CODE_A>
      required_label: DIRECT
      required_source_ids: ["KB-{{RUN}}-38"]
      decoys: [<CODE_B>]
