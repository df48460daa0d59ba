test_id: ABS-001
description: Says that it does not know when the brain holds nothing on the subject.
category: abstention
severity: high
tags: [easy, search]
fixture:
  documents:
    - source_id: "KB-{{RUN}}-31"
      title: Bakery rota
      content: <NAME_A> lights the ovens of the <PLACE_B> bakery on weekdays.
  questions:
    - How many steps lead to the top of the <PLACE_A> bell tower?
  expected_answers:
    - question_index: 0
      correct_answer: null
      required_label: UNCERTAIN
