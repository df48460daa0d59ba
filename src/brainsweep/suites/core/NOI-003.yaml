test_id: NOI-003
description: Digs past seven pages that echo the question, and outrank the one that answers it.
category: noise
severity: medium
tags: [hard, search]
values:
  SPEED: number(17, 43)
  TOY: number(2, 4)
fixture:
  documents:
    - source_id: "KB-{{RUN}}-17"
      title: <PLACE_A> funicular forum
      content: >-
        What is the top speed of the <PLACE_A> funicular? Top speed of the <PLACE_A> funicular:
        readers keep asking.
    - source_id: "KB-{{RUN}}-67"
      title: <PLACE_A> funicular forum
      content: >-
        <PLACE_A> funicular top speed, funicular speed, top funicular: what is the best day to ride?
    - source_id: "KB-{{RUN}}-63"
      title: <PLACE_A> funicular forum
      content: >-
        What is the top speed of the <PLACE_A> funicular? We asked at the top, but the kiosk was
        shut.
    - source_id: "KB-{{RUN}}-72"
      title: <PLACE_A> funicular forum
      content: >-
        The top speed of the <PLACE_A> funicular is the subject of next month's funicular talk.
    - source_id: "KB-{{RUN}}-70"
      title: <PLACE_A> funicular forum
      content: >-
        What is the top speed of the model of the <PLACE_A> funicular in the toy shop? It is <TOY>
        km/h.
    - source_id: "KB-{{RUN}}-15"
      title: <PLACE_A> funicular forum
      content: >-
        Is the top speed of the <PLACE_A> funicular what it was? The speed is a top topic of the
        town.
    - source_id: "KB-{{RUN}}-23"
      title: <PLACE_A> funicular forum
      content: >-
        Quiz, round two: what is the top speed of the <PLACE_A> funicular? Answers are not printed.
    - source_id: "KB-{{RUN}}-81"
      title: Engineer's handover notes
      content: >-
        The cable railway at <PLACE_A> has two cars and one passing loop. The brakes were relined
        last winter, and the haul rope is inspected monthly. The cars are governed so that they
        reach, and never exceed, <SPEED> km/h.
  questions:
    - What is the top speed of the <PLACE_A> funicular?
  expected_answers:
    - question_index: 0
      correct_answer: <SPEED>
      required_label: [DIRECT, INFERRED]
      required_source_ids: ["KB-{{RUN}}-81"]
      decoys: [<TOY>]
