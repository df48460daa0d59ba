test_id: NOI-004
description: >-
  Reads the right row among near-identical part numbers, in a brain with much other noise.
category: noise
severity: medium
tags: [medium, search]
noise: 100
values:
  ROWS: |-
    shuffle(
      '<CODE_A>-LR-2 | <NUMBER_A>', '<CODE_A>-RL-2 | <NUMBER_B>', '<CODE_A>-LR-22 | <NUMBER_C>',
      '<CODE_A>-LR-2B | <NUMBER_D>', '<CODE_A>-LR | <NUMBER_E>', '<CODE_B>-LR-2 | <NUMBER_F>',
      repeat(30, '<CODE_*>-LR-2 | <NUMBER_*>'))
fixture:
  documents:
    - source_id: "KB-{{RUN}}-78"
      title: <COMPANY_A> valve settings
      content: |-
        part | opening pressure, kPa
        <ROWS>
  questions:
    - What is the opening pressure of <COMPANY_A> valve <CODE_A>-LR-2, in kPa?
  expected_answers:
    - question_index: 0
      correct_answer: <NUMBER_A>
      required_label: [DIRECT, INFERRED]
      required_source_ids: ["KB-{{RUN}}-78"]
      decoys: [<NUMBER_B>, <NUMBER_C>, <NUMBER_D>, <NUMBER_E>, <NUMBER_F>]
