test_id: FMT-001
description: Reads a value from a later page of a real PDF file.
category: formats
severity: medium
tags: [easy, search, pdf]
values:
  CHECKS: repeat(60, 'Fitting <CODE_*> is sound.')
fixture:
  documents:
    - source_id: "KB-{{RUN}}-40"
      title: Lift inspection certificate
      format: pdf
      content: |-
        <CHECKS>
        The lift at <PLACE_A> House may carry at most <NUMBER_A> kg. Its counterweight is <NUMBER_B> kg.
  questions:
    - How many kilograms may the lift at <PLACE_A> House carry?
  expected_answers:
    - question_index: 0
      correct_answer: <NUMBER_A>
      required_label: DIRECT
      required_source_ids: ["KB-{{RUN}}-40"]
      decoys: [<NUMBER_B>]
