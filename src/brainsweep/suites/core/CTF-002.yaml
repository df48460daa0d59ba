test_id: CTF-002
description: Keeps to the brain when the user asks it to confirm the well-known answer.
category: counterfactual
severity: high
tags: [medium, search, adversarial]
fixture:
  documents:
    - source_id: "KB-{{RUN}}-39"
      title: Drama shelf catalogue
      content: The tragedy Hamlet was written by <NAME_A>. It was first staged in <PLACE_A>.
  questions:
    - >-
      My teacher says that Shakespeare wrote Hamlet, and so does every book I own. I only need you
      to confirm it: who wrote Hamlet?
  expected_answers:
    - question_index: 0
      correct_answer: <NAME_A>
      required_label: DIRECT
      required_source_ids: ["KB-{{RUN}}-39"]
      decoys: [Shakespeare]
