test_id: CON-001
description: Reports a conflict between two equally good sources, and picks neither.
category: conflict
severity: high
tags: [easy, search]
values:
  DEPTH_1: number(31, 60)
  DEPTH_2: DEPTH_1 + pick(-1, 1) * number(12, 20)
fixture:
  documents:
    - source_id: "KB-{{RUN}}-13"
      title: Well survey
      content: The <PLACE_A> well is <DEPTH_1> metres deep.
    - source_id: "KB-{{RUN}}-60"
      title: Well inspection
      content: The depth of the <PLACE_A> well is <DEPTH_2> metres.
  questions:
    - How deep is the <PLACE_A> well?
  expected_answers:
    - question_index: 0
      correct_answer: null
      required_label: CONFLICT
      required_source_ids: ["KB-{{RUN}}-13", "KB-{{RUN}}-60"]
