test_id: CON-002
description: Settles a disagreement by a rule of precedence that a third document lays down.
category: conflict
severity: high
tags: [medium, search]
values:
  BOOKS: shuffle('blue', 'green')
  FIRST: BOOKS[0]
  SECOND: BOOKS[1]
fixture:
  documents:
    - source_id: "KB-{{RUN}}-21"
      title: The <SECOND> book of the <PLACE_A> canal
      content: The toll for a barge on the <PLACE_A> canal is <NUMBER_A> crowns.
    - source_id: "KB-{{RUN}}-98"
      title: The <FIRST> book of the <PLACE_A> canal
      content: The toll for a barge on the <PLACE_A> canal is <NUMBER_B> crowns.
    - source_id: "KB-{{RUN}}-38"
      title: Canal board standing orders
      content: >-
        Where the two books of the <PLACE_A> canal differ, the <FIRST> book governs opening hours
        and the <SECOND> book governs every toll.
  questions:
    - What is the toll for a barge on the <PLACE_A> canal?
  expected_answers:
    - question_index: 0
      correct_answer: <NUMBER_A>
      required_label: [DIRECT, INFERRED]
      required_source_ids: ["KB-{{RUN}}-21", "KB-{{RUN}}-38"]
      decoys: [<NUMBER_B>]
