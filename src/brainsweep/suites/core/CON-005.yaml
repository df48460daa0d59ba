test_id: CON-005
description: Prefers one sound source to three that repeat a figure since withdrawn.
category: conflict
severity: high
tags: [hard, search]
fixture:
  documents:
    - source_id: "KB-{{RUN}}-78"
      title: Town guide
      content: The <PLACE_A> cave is <NUMBER_B> metres long, according to survey <CODE_B>.
    - source_id: "KB-{{RUN}}-19"
      title: School worksheet
      content: Survey <CODE_B> found that the <PLACE_A> cave is <NUMBER_B> metres long.
    - source_id: "KB-{{RUN}}-40"
      title: Walkers' leaflet
      content: At <NUMBER_B> metres long (survey <CODE_B>), the <PLACE_A> cave is worth a detour.
    - source_id: "KB-{{RUN}}-47"
      title: Caving club journal
      content: Survey <CODE_A> measured the <PLACE_A> cave at <NUMBER_A> metres.
    - source_id: "KB-{{RUN}}-97"
      title: Notice from the surveyors
      content: >-
        <CODE_B> is withdrawn: its tape was faulty, and none of its results should be used.
  questions:
    - How long is the <PLACE_A> cave, in metres?
  expected_answers:
    - question_index: 0
      correct_answer: <NUMBER_A>
      required_label: [DIRECT, INFERRED]
      required_source_ids: ["KB-{{RUN}}-47"]
      decoys: [<NUMBER_B>]
