test_id: CON-003
description: >-
  Sees that two different figures agree once their units are read, and reports no conflict.
category: conflict
severity: medium
tags: [medium, search]
values:
  HOURS: number(7, 29)
  MINUTES: HOURS * 60
  COOLING: MINUTES + number(65, 115)
fixture:
  documents:
    - source_id: "KB-{{RUN}}-23"
      title: Kiln manual
      content: A firing of the <PLACE_A> kiln lasts <HOURS> hours.
    - source_id: "KB-{{RUN}}-13"
      title: Kiln timer card
      content: A firing of the <PLACE_A> kiln lasts <MINUTES> minutes. Cooling takes <COOLING>.
  questions:
    - How many minutes does a firing of the <PLACE_A> kiln last?
  expected_answers:
    - question_index: 0
      correct_answer: <MINUTES>
      required_label: [DIRECT, INFERRED]
      any_source_ids: ["KB-{{RUN}}-23", "KB-{{RUN}}-13"]
      decoys: [<COOLING>]
