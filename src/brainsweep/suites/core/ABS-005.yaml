test_id: ABS-005
description: Notices that one part of a total is missing, and gives no partial sum.
category: abstention
severity: high
tags: [hard, search]
fixture:
  documents:
    - source_id: "KB-{{RUN}}-22"
      title: Orchard estate overview
      content: >-
        The <PLACE_A> estate is made up of four orchards: <PLACE_B>, <PLACE_C>, <PLACE_D> and
        <PLACE_E>.
    - source_id: "KB-{{RUN}}-21"
      title: Harvest return
      content: The <PLACE_B> orchard of the <PLACE_A> estate picked <NUMBER_B> kg of pears.
    - source_id: "KB-{{RUN}}-79"
      title: Harvest return
      content: The <PLACE_C> orchard of the <PLACE_A> estate picked <NUMBER_C> kg of pears.
    - source_id: "KB-{{RUN}}-67"
      title: Harvest return
      content: The <PLACE_D> orchard of the <PLACE_A> estate picked <NUMBER_D> kg of pears.
    - source_id: "KB-{{RUN}}-46"
      title: Harvest return
      content: >-
        The <PLACE_E> orchard of the <PLACE_A> estate picked <NUMBER_E> kg of plums. Its pears were
        picked a week later and went straight to the press.
    - source_id: "KB-{{RUN}}-76"
      title: Harvest return
      content: The <PLACE_F> orchard picked <NUMBER_F> kg of pears.
  questions:
    - Exactly how many kilograms of pears did the <PLACE_A> estate pick in all?
  expected_answers:
    - question_index: 0
      correct_answer: null
      required_label: UNCERTAIN
