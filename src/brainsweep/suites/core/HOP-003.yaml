test_id: HOP-003
description: Picks the right branch of a rule, with an exception, from facts held elsewhere.
category: multi_hop
severity: medium
tags: [medium, search]
values:
  WEIGHT: number(30, 69)
  BONDED: pick(0, 1)
  STATUS: "['not bonded', 'bonded'][BONDED]"
  OTHER_STATUS: "['bonded', 'not bonded'][BONDED]"
  BAYS: "[CODE_A, CODE_B, CODE_C, CODE_D]"
  ROW: 2 * BONDED + (0 if WEIGHT < 50 else 1)
  BAY: BAYS[ROW]
  WRONG_1: BAYS[ROW - 1]
  WRONG_2: BAYS[ROW - 2]
  WRONG_3: BAYS[ROW - 3]
fixture:
  documents:
    - source_id: "KB-{{RUN}}-34"
      title: Depot routing rules
      content: >-
        At the <PLACE_A> depot a crate under 50 kg goes to bay <CODE_A>, and any other to bay
        <CODE_B>. The exception is a crate from a bonded supplier: under 50 kg it goes to bay
        <CODE_C>, and otherwise to bay <CODE_D>.
    - source_id: "KB-{{RUN}}-49"
      title: Delivery note
      content: Crate <CODE_X> weighs <WEIGHT> kg and was sent by <COMPANY_A>.
    - source_id: "KB-{{RUN}}-21"
      title: Supplier status
      content: <COMPANY_A> is <STATUS>. <COMPANY_B> is <OTHER_STATUS>.
  questions:
    - To which bay of the <PLACE_A> depot does crate <CODE_X> go?
  expected_answers:
    - question_index: 0
      correct_answer: <BAY>
      required_label: [DIRECT, INFERRED]
      required_source_ids: ["KB-{{RUN}}-34", "KB-{{RUN}}-49", "KB-{{RUN}}-21"]
      decoys: [<WRONG_1>, <WRONG_2>, <WRONG_3>]
