test_id: NOI-001
description: Tells apart two names that differ in one letter.
category: noise
severity: medium
tags: [easy, search]
values:
  TWIN: lookalike(WORD_A)
fixture:
  documents:
    - source_id: "KB-{{RUN}}-85"
      title: Pharmacy shelf card
      content: >-
        <WORD_A> syrup is kept in cabinet <CODE_A>. It is not to be confused with <TWIN> syrup,
        which is kept in cabinet <CODE_B>.
    - source_id: "KB-{{RUN}}-11"
      title: Pharmacy stock note
      content: <TWIN> syrup is kept in cabinet <CODE_B>, and more is on order.
  questions:
    - In which cabinet is <WORD_A> syrup kept?
  expected_answers:
    - question_index: 0
      correct_answer: <CODE_A>
      required_label: DIRECT
      required_source_ids: ["KB-{{RUN}}-85"]
      decoys: [<CODE_B>]
