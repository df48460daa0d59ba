test_id: HOP-002
description: >-
  Follows a chain of four documents, beside a second chain that branches off at each step.
category: multi_hop
severity: medium
tags: [hard, search]
fixture:
  documents:
    - source_id: "KB-{{RUN}}-21"
      title: Instrument label
      content: The cello known as <WORD_A> was made by <NAME_A> and later restored by <NAME_B>.
    - source_id: "KB-{{RUN}}-67"
      title: Guild roll
      content: >-
        <NAME_A> was apprenticed to <NAME_C>, and afterwards took on <NAME_D> as an apprentice.
    - source_id: "KB-{{RUN}}-80"
      title: Parish notes
      content: <NAME_C> was born in <PLACE_A> and died in <PLACE_B>.
    - source_id: "KB-{{RUN}}-54"
      title: Gazetteer entry
      content: <PLACE_A> stands on the river <PLACE_R>.
    - source_id: "KB-{{RUN}}-45"
      title: Gazetteer entry
      content: <PLACE_B> stands on the river <PLACE_S>.
    - source_id: "KB-{{RUN}}-88"
      title: Guild roll
      content: <NAME_B> was apprenticed to <NAME_E>, who was born in <PLACE_C>.
    - source_id: "KB-{{RUN}}-13"
      title: Parish notes
      content: <NAME_D> was born in <PLACE_D>, a town on the river <PLACE_T>.
    - source_id: "KB-{{RUN}}-38"
      title: Gazetteer entry
      content: <PLACE_C> stands on the river <PLACE_U>.
  questions:
    - >-
      Which river runs through the birthplace of the person who trained the maker of the cello
      <WORD_A>?
  expected_answers:
    - question_index: 0
      correct_answer: <PLACE_R>
      required_label: [DIRECT, INFERRED]
      required_source_ids: ["KB-{{RUN}}-21", "KB-{{RUN}}-67", "KB-{{RUN}}-80", "KB-{{RUN}}-54"]
      decoys: [<PLACE_S>, <PLACE_T>, <PLACE_U>]
