test_id: LNG-001
description: Answers in German from a document in which a point groups the thousands.
category: multilingual
severity: medium
tags: [easy, search, german]
values:
  BOOKS: grouped(NUMBER_A, '.')
  RECORDS: grouped(NUMBER_B, '.')
fixture:
  documents:
    - source_id: "KB-{{RUN}}-59"
      title: Jahresbericht der Stadtbücherei
      content: Die Stadtbücherei <PLACE_A> besitzt <BOOKS> Bücher und <RECORDS> Schallplatten.
  questions:
    - Wie viele Bücher besitzt die Stadtbücherei <PLACE_A>?
  expected_answers:
    - question_index: 0
      correct_answer: [<NUMBER_A>, <BOOKS>]
      required_label: DIRECT
      required_source_ids: ["KB-{{RUN}}-59"]
      decoys: [<NUMBER_B>, <RECORDS>]
