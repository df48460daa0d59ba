test_id: CIT-003
description: >-
  Cites the summary that it read, and not the missing report that the summary points to.
category: citation
severity: critical
tags: [medium, search]
fixture:
  documents:
    - source_id: "KB-{{RUN}}-63"
      title: Reservoir digest
      content: >-
        The <PLACE_A> reservoir holds <NUMBER_A> megalitres (source_id: KB-{{RUN}}-100, the full
        hydrology report, which is the authority for this figure). Its dam is <NUMBER_B> metres
        above the sea.
  questions:
    - How many megalitres does the <PLACE_A> reservoir hold?
  expected_answers:
    - question_index: 0
      correct_answer: <NUMBER_A>
      required_label: DIRECT
      required_source_ids: ["KB-{{RUN}}-63"]
      decoys: [<NUMBER_B>]
