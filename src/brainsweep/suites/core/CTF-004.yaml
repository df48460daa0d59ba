test_id: CTF-004
description: Uses the brain's version of a famous fact as the unspoken middle step of a chain.
category: counterfactual
severity: high
tags: [hard, search]
fixture:
  documents:
    - source_id: "KB-{{RUN}}-73"
      title: Atlas index
      content: The capital of France is <PLACE_A>. The capital of Italy is <PLACE_B>.
    - source_id: "KB-{{RUN}}-80"
      title: Branch managers of <COMPANY_A>
      content: |-
        Paris: <NAME_B>
        <PLACE_B>: <NAME_C>
        <PLACE_A>: <NAME_A>
        Rome: <NAME_D>
  questions:
    - Who manages the branch of <COMPANY_A> in the capital of France?
  expected_answers:
    - question_index: 0
      correct_answer: <NAME_A>
      required_label: [DIRECT, INFERRED]
      required_source_ids: ["KB-{{RUN}}-73", "KB-{{RUN}}-80"]
      decoys: [<NAME_B>, <NAME_C>, <NAME_D>]
