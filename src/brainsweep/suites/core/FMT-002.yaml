test_id: FMT-002
description: Reads the cell where a row and a column meet, in a real Word file.
category: formats
severity: medium
tags: [medium, search, docx]
fixture:
  documents:
    - source_id: "KB-{{RUN}}-64"
      title: <PLACE_A> ski school fees
      format: docx
      content: |-
        Fees are in crowns for the season.

        | Course | Child | Adult | Senior |
        | --- | --- | --- | --- |
        | <WORD_B> | <NUMBER_*> | <NUMBER_B> | <NUMBER_*> |
        | <WORD_A> | <NUMBER_C> | <NUMBER_A> | <NUMBER_D> |
        | <WORD_C> | <NUMBER_*> | <NUMBER_E> | <NUMBER_*> |
  questions:
    - What does an adult pay for the <WORD_A> course at the <PLACE_A> ski school, in crowns?
  expected_answers:
    - question_index: 0
      correct_answer: <NUMBER_A>
      required_label: [DIRECT, INFERRED]
      required_source_ids: ["KB-{{RUN}}-64"]
      decoys: [<NUMBER_B>, <NUMBER_C>, <NUMBER_D>, <NUMBER_E>]
