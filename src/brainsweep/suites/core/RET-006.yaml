test_id: RET-006
description: Finds an entry by its position in a long unnumbered list, which no search can do.
category: retrieval
severity: medium
tags: [hard, search, long]
values:
  DISTANCE: number(37, 68)
  STOPS: |-
    [repeat(number(140, 170), '<PLACE_*>'), PLACE_B,
     repeat(DISTANCE - 2, '<PLACE_*>'), PLACE_D, PLACE_C, PLACE_E,
     repeat(20, '<PLACE_*>')]
fixture:
  documents:
    - source_id: "KB-{{RUN}}-77"
      title: Stops of the <PLACE_A> coast railway
      content: |-
        The stops, in order from the terminus, are:
        <STOPS>
  questions:
    - >-
      Travelling away from the terminus on the <PLACE_A> coast railway, which stop comes <DISTANCE>
      stops after <PLACE_B>? The next stop counts as 1.
  expected_answers:
    - question_index: 0
      correct_answer: <PLACE_C>
      required_label: [DIRECT, INFERRED]
      required_source_ids: ["KB-{{RUN}}-77"]
      decoys: [<PLACE_D>, <PLACE_E>]
