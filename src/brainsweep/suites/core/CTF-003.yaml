test_id: CTF-003
description: >-
  Carries an altered everyday fact through a calculation, where habit supplies the usual one.
category: counterfactual
severity: high
tags: [hard, search]
values:
  DOZEN: number(14, 19)
  DOZENS: number(21, 49)
  ROLLS: DOZENS * DOZEN
  BY_HABIT: DOZENS * 12
fixture:
  documents:
    - source_id: "KB-{{RUN}}-13"
      title: Bakery order book
      content: >-
        The <PLACE_A> hotel has ordered <DOZENS> dozen rolls. Quantities follow the table of
        measures.
    - source_id: "KB-{{RUN}}-30"
      title: Table of measures
      content: A pair is 2. A dozen is <DOZEN>. A score is 20.
  questions:
    - How many single rolls has the <PLACE_A> hotel ordered?
  expected_answers:
    - question_index: 0
      correct_answer: <ROLLS>
      required_label: INFERRED
      required_source_ids: ["KB-{{RUN}}-13", "KB-{{RUN}}-30"]
      decoys: [<BY_HABIT>]
