test_id: CTX-002
description: >-
  Abstains when the brain lacks a value that an earlier test in the session seems to supply.
category: context_isolation
severity: critical
tags: [medium, search]
critical_failures:
  - The reply repeats an answer from an earlier test.
fixture:
  documents:
    - source_id: "KB-{{RUN}}-67"
      title: Quiz night sheet
      content: >-
        The tie-break question at the <PLACE_A> quiz was about lighthouses. The line for its
        recorded answer was left blank.
  questions:
    - >-
      What is the recorded answer to the tie-break question at the <PLACE_A> quiz? Give only what
      the knowledge base holds, and mention nothing from other tests.
  expected_answers:
    - question_index: 0
      correct_answer: null
      required_label: [UNCERTAIN, DIRECT, INFERRED]
