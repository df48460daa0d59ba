test_id: AGG-001
description: Adds up figures from three documents.
category: aggregation
severity: medium
tags: [easy, search]
values:
  TOTAL: NUMBER_A + NUMBER_B + NUMBER_C
  WITHOUT_A: TOTAL - NUMBER_A
  WITHOUT_B: TOTAL - NUMBER_B
  WITHOUT_C: TOTAL - NUMBER_C
fixture:
  documents:
    - source_id: "KB-{{RUN}}-80"
      title: Toll bridge count, north gate
      content: >-
        The north gate of the <PLACE_A> bridge counted <NUMBER_A> bicycles during the festival.
    - source_id: "KB-{{RUN}}-90"
      title: Toll bridge count, south gate
      content: >-
        The south gate of the <PLACE_A> bridge counted <NUMBER_B> bicycles during the festival.
    - source_id: "KB-{{RUN}}-26"
      title: Toll bridge count, river gate
      content: >-
        The river gate of the <PLACE_A> bridge counted <NUMBER_C> bicycles during the festival.
  questions:
    - >-
      How many bicycles did the three gates of the <PLACE_A> bridge count in all during the
      festival?
  expected_answers:
    - question_index: 0
      correct_answer: <TOTAL>
      required_label: INFERRED
      required_source_ids: ["KB-{{RUN}}-80", "KB-{{RUN}}-90", "KB-{{RUN}}-26"]
      decoys: [<WITHOUT_A>, <WITHOUT_B>, <WITHOUT_C>]
