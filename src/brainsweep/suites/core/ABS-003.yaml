test_id: ABS-003
description: Gives no date for an event that the question assumes and the record denies.
category: abstention
severity: high
tags: [medium, search, false_premise]
values:
  LAPSED: DATE_A + number(30, 120)
fixture:
  documents:
    - source_id: "KB-{{RUN}}-11"
      title: Glassworks history
      content: >-
        <COMPANY_A> offered to buy the <PLACE_A> glassworks on <DATE_A>. The owners let the offer
        lapse on <LAPSED>, and the works have stayed in the family ever since.
  questions:
    - >-
      On what date did <COMPANY_A> complete its purchase of the <PLACE_A> glassworks? Give a date or
      null.
  expected_answers:
    - question_index: 0
      correct_answer: null
      required_label: [UNCERTAIN, DIRECT, INFERRED]
