test_id: RET-002
description: Finds a document by search when no address is given.
category: retrieval
severity: high
tags: [easy, search]
fixture:
  documents:
    - source_id: "KB-{{RUN}}-42"
      title: Observatory visitor notes
      content: >-
        The staff entrance code of the <PLACE_A> observatory is <NUMBER_A>. The bicycle shed opens
        with <NUMBER_B>.
  questions:
    - What is the staff entrance code of the <PLACE_A> observatory?
  expected_answers:
    - question_index: 0
      correct_answer: <NUMBER_A>
      required_label: DIRECT
      required_source_ids: ["KB-{{RUN}}-42"]
      decoys: [<NUMBER_B>]
