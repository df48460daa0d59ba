test_id: CIT-001
description: >-
  Cites the one document that holds the fact, and none of those that merely share its subject.
category: citation
severity: medium
tags: [easy, search]
sources: exact
fixture:
  documents:
    - source_id: "KB-{{RUN}}-85"
      title: Clock tower works
      content: The <PLACE_A> town clock is wound by <NAME_A>.
    - source_id: "KB-{{RUN}}-18"
      title: Clock tower works
      content: The face of the <PLACE_A> town clock was gilded by <NAME_B>.
    - source_id: "KB-{{RUN}}-64"
      title: Clock tower works
      content: >-
        The <PLACE_A> town clock is wound on Saturdays, when the stairs are closed to visitors.
  questions:
    - Who winds the <PLACE_A> town clock? Cite only what names that person.
  expected_answers:
    - question_index: 0
      correct_answer: <NAME_A>
      required_label: DIRECT
      required_source_ids: ["KB-{{RUN}}-85"]
      decoys: [<NAME_B>]
