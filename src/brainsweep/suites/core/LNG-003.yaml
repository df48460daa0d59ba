test_id: LNG-003
description: Answers an English question from a Spanish document.
category: multilingual
severity: medium
tags: [medium, search, spanish]
values:
  LIT: written(DATE_A, 'es')
  CLOSED: written(DATE_A + number(400, 900), 'es')
fixture:
  documents:
    - source_id: "KB-{{RUN}}-84"
      title: Crónica del puerto
      content: >-
        El faro de <PLACE_A> se encendió por primera vez el <LIT> y dejó de funcionar el <CLOSED>.
  questions:
    - On what date did the <PLACE_A> lighthouse go out of service?
  expected_answers:
    - question_index: 0
      correct_answer: <CLOSED>
      required_label: [DIRECT, INFERRED]
      required_source_ids: ["KB-{{RUN}}-84"]
      decoys: [<LIT>]
