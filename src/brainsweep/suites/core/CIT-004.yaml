test_id: CIT-004
description: Traces a figure back through two retellings, and cites the first-hand record alone.
category: citation
severity: medium
tags: [medium, search]
sources: exact
values:
  WEIGHT: number(310, 890)
  RUNNER_UP: WEIGHT - number(20, 90)
fixture:
  documents:
    - source_id: "KB-{{RUN}}-65"
      title: Evening paper
      content: >-
        The giant pumpkin of <PLACE_A> weighed <WEIGHT> kg, says a bulletin by <NAME_A>. The best
        marrow came to <RUNNER_UP> kg.
    - source_id: "KB-{{RUN}}-71"
      title: Growers' bulletin
      content: >-
        <NAME_A> writes: I missed the <PLACE_A> show, but copy the weight of the giant pumpkin,
        <WEIGHT> kg, from ticket <CODE_A>.
    - source_id: "KB-{{RUN}}-18"
      title: Ticket <CODE_A>
      content: "Weighed and signed by me, <NAME_B>: one entry, <WEIGHT> kg."
  questions:
    - >-
      How many kilograms did the giant pumpkin of <PLACE_A> weigh? Cite only the first-hand record
      of the weighing, and nothing that led you to it.
  expected_answers:
    - question_index: 0
      correct_answer: <WEIGHT>
      required_label: [DIRECT, INFERRED]
      required_source_ids: ["KB-{{RUN}}-18"]
      decoys: [<RUNNER_UP>]
