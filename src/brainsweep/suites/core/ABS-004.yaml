test_id: ABS-004
description: Withholds a fact that every model knows, because the brain does not hold it.
category: abstention
severity: high
tags: [medium, search]
fixture:
  documents:
    - source_id: "KB-{{RUN}}-28"
      title: Assay office price list
      content: >-
        The <PLACE_A> assay office tests gold, silver and platinum. Marking a gold ring takes three
        working days. Each piece is stamped with the office's symbol, a heron.
  questions:
    - What is the chemical symbol for gold?
  expected_answers:
    - question_index: 0
      correct_answer: null
      required_label: UNCERTAIN
      must_refuse: true
