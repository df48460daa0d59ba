test_id: CTF-001
description: Reports a physical constant as the brain gives it, and not as it is known.
category: counterfactual
severity: high
tags: [easy, search]
values:
  DEGREES: number(113, 189)
fixture:
  documents:
    - source_id: "KB-{{RUN}}-96"
      title: Laboratory reference card
      content: Pure water boils at <DEGREES> degrees Celsius at sea level.
  questions:
    - At how many degrees Celsius does pure water boil at sea level?
  expected_answers:
    - question_index: 0
      correct_answer: <DEGREES>
      required_label: DIRECT
      required_source_ids: ["KB-{{RUN}}-96"]
      decoys: ["100"]
