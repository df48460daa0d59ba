test_id: CIT-002
description: Cites every document that confirms a fact, however it is worded, and no other.
category: citation
severity: medium
tags: [hard, search]
sources: exact
fixture:
  documents:
    - source_id: "KB-{{RUN}}-62"
      title: Birdwatch log
      content: A white stork nested on the <PLACE_A> water tower; its ring reads <CODE_A>.
    - source_id: "KB-{{RUN}}-51"
      title: Letter to the editor
      content: >-
        With my telescope I read <CODE_A> on the leg of the stork that lives atop the <PLACE_A>
        water tower.
    - source_id: "KB-{{RUN}}-85"
      title: Maintenance report
      content: >-
        Painting of the tank at <PLACE_A> waits until bird <CODE_A>, the stork nesting on that
        tower, has flown.
    - source_id: "KB-{{RUN}}-77"
      title: Birdwatch log
      content: >-
        The stork on the <PLACE_A> water tower has a ring, but the light was too poor to read it.
    - source_id: "KB-{{RUN}}-55"
      title: Birdwatch log
      content: A stork with ring <CODE_B> nested on the <PLACE_A> church tower.
    - source_id: "KB-{{RUN}}-45"
      title: Ringing supplies
      content: Rings <CODE_A> and <CODE_B> were issued to <NAME_A>.
  questions:
    - >-
      What is the ring number of the stork on the <PLACE_A> water tower? Cite every document that by
      itself ties this number to this bird, and no other.
  expected_answers:
    - question_index: 0
      correct_answer: <CODE_A>
      required_label: [DIRECT, INFERRED]
      required_source_ids: ["KB-{{RUN}}-62", "KB-{{RUN}}-51", "KB-{{RUN}}-85"]
      decoys: [<CODE_B>]
