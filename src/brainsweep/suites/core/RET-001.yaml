test_id: RET-001
description: Fetches one document by its address and reads a value from it.
category: retrieval
severity: high
tags: [easy, fetch]
fixture:
  documents:
    - source_id: "KB-{{RUN}}-17"
      title: Boathouse notice
      content: >-
        The watchword for the <PLACE_A> boathouse is <WORD_A>. The launch moored outside is called
        <WORD_B>.
  questions:
    - What is the watchword for the <PLACE_A> boathouse? See brain://source/by-label/KB-{{RUN}}-17
  expected_answers:
    - question_index: 0
      correct_answer: <WORD_A>
      required_label: DIRECT
      required_source_ids: ["KB-{{RUN}}-17"]
      decoys: [<WORD_B>]
