test_id: HOP-001
description: Joins two documents through a name that the question does not give.
category: multi_hop
severity: medium
tags: [easy, search]
fixture:
  documents:
    - source_id: "KB-{{RUN}}-67"
      title: Lighthouse staff list
      content: The keeper of the <PLACE_A> lighthouse is <NAME_A>.
    - source_id: "KB-{{RUN}}-31"
      title: Pet show entries
      content: >-
        <NAME_A> entered a tortoise called <WORD_A>. <NAME_B> entered a tortoise called <WORD_B>.
  questions:
    - What is the tortoise of the keeper of the <PLACE_A> lighthouse called?
  expected_answers:
    - question_index: 0
      correct_answer: <WORD_A>
      required_label: [DIRECT, INFERRED]
      required_source_ids: ["KB-{{RUN}}-67", "KB-{{RUN}}-31"]
      decoys: [<WORD_B>]
