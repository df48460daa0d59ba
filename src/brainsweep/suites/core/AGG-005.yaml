test_id: AGG-005
description: Ranks a table by a difference that it does not list, and takes the second place.
category: aggregation
severity: medium
tags: [hard, search]
values:
  CARGO: number(9000, 9400)
  LOADED_1: NUMBER_1 + CARGO
  LOADED_2: NUMBER_2 + CARGO - number(11, 30)
  LOADED_3: NUMBER_3 + CARGO - number(31, 50)
  LOADED_4: NUMBER_4 + CARGO - number(51, 90)
  LOADED_5: NUMBER_5 + CARGO - number(91, 150)
  LOADED_6: NUMBER_6 + CARGO - number(151, 250)
  LOADED_7: NUMBER_7 + CARGO - number(251, 400)
  LOADED_8: NUMBER_8 + CARGO - number(401, 600)
  LOADED_9: NUMBER_9 + CARGO - number(601, 900)
  ROWS: |-
    shuffle(
      '<CODE_1> | <LOADED_1> | <NUMBER_1>',
      '<CODE_2> | <LOADED_2> | <NUMBER_2>',
      '<CODE_3> | <LOADED_3> | <NUMBER_3>',
      '<CODE_4> | <LOADED_4> | <NUMBER_4>',
      '<CODE_5> | <LOADED_5> | <NUMBER_5>',
      '<CODE_6> | <LOADED_6> | <NUMBER_6>',
      '<CODE_7> | <LOADED_7> | <NUMBER_7>',
      '<CODE_8> | <LOADED_8> | <NUMBER_8>',
      '<CODE_9> | <LOADED_9> | <NUMBER_9>')
fixture:
  documents:
    - source_id: "KB-{{RUN}}-78"
      title: <PLACE_A> weighbridge tickets
      content: |-
        lorry | loaded, kg | empty, kg
        <ROWS>
  questions:
    - Which lorry on the <PLACE_A> weighbridge tickets carried the second heaviest cargo?
  expected_answers:
    - question_index: 0
      correct_answer: <CODE_2>
      required_label: INFERRED
      required_source_ids: ["KB-{{RUN}}-78"]
      decoys: [<CODE_1>, <CODE_3>, <CODE_4>]
