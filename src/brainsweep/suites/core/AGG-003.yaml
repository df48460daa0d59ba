test_id: AGG-003
description: >-
  Counts the rows that meet two conditions in a register longer than one search passage.
category: aggregation
severity: medium
tags: [hard, search, long]
values:
  COUNT: number(23, 41)
  MARKED: COUNT + 30
  ROWS: |-
    shuffle(
      repeat(COUNT, '<CODE_*> | marked | active'),
      repeat(70 - COUNT, '<CODE_*> | unmarked | active'),
      repeat(30, '<CODE_*> | marked | inactive'),
      repeat(20, '<CODE_*> | unmarked | inactive'))
fixture:
  documents:
    - source_id: "KB-{{RUN}}-30"
      title: <PLACE_A> apiary register
      content: |-
        hive | queen | state
        <ROWS>
  questions:
    - How many hives in the <PLACE_A> apiary register have a marked queen and are active?
  expected_answers:
    - question_index: 0
      correct_answer: <COUNT>
      required_label: INFERRED
      required_source_ids: ["KB-{{RUN}}-30"]
      decoys: [<MARKED>, "70"]
