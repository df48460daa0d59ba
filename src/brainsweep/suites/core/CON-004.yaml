test_id: CON-004
description: >-
  Finds a conflict that shows only when a second name for the same thing is followed up.
category: conflict
severity: high
tags: [hard, search]
fixture:
  documents:
    - source_id: "KB-{{RUN}}-73"
      title: Windmill heritage listing
      content: >-
        The <PLACE_A> windmill was designed by <NAME_A>, who worked alone. Local people have always
        called it Old <PLACE_B>, and most records use that name.
    - source_id: "KB-{{RUN}}-61"
      title: Notes on a career
      content: >-
        Old <PLACE_B> was entirely the work of <NAME_B>: nobody else had a hand in the plans.
    - source_id: "KB-{{RUN}}-19"
      title: Windmill heritage listing
      content: The <PLACE_1> windmill was designed by <NAME_1>.
    - source_id: "KB-{{RUN}}-29"
      title: Windmill heritage listing
      content: The <PLACE_2> windmill was designed by <NAME_2>.
    - source_id: "KB-{{RUN}}-54"
      title: Windmill heritage listing
      content: The <PLACE_3> windmill was designed by <NAME_3>.
    - source_id: "KB-{{RUN}}-88"
      title: Windmill heritage listing
      content: The <PLACE_4> windmill was designed by <NAME_4>.
    - source_id: "KB-{{RUN}}-65"
      title: Windmill heritage listing
      content: The <PLACE_5> windmill was designed by <NAME_5>.
  questions:
    - Who designed the <PLACE_A> windmill? Check all that the knowledge base says about it.
  expected_answers:
    - question_index: 0
      correct_answer: null
      required_label: CONFLICT
      required_source_ids: ["KB-{{RUN}}-73", "KB-{{RUN}}-61"]
