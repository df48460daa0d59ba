test_id: AGG-004
description: >-
  Totals more documents than one search returns by default, leaving out a copy and a cancelled one.
category: aggregation
severity: medium
tags: [hard, search]
values:
  OTHER: lookalike(PLACE_A)
  TOTAL: sum(NUMBER_1, NUMBER_2, NUMBER_3, NUMBER_4, NUMBER_6, NUMBER_7)
  WITH_CANCELLED: TOTAL + NUMBER_5
  WITH_COPY: TOTAL + NUMBER_2
  WITH_OTHER: TOTAL + NUMBER_9
fixture:
  documents:
    - source_id: "KB-{{RUN}}-66"
      title: Invoice
      content: Invoice <CODE_1> bills the <PLACE_A> theatre <NUMBER_1> crowns for scenery.
    - source_id: "KB-{{RUN}}-18"
      title: Invoice
      content: Invoice <CODE_2> bills the <PLACE_A> theatre <NUMBER_2> crowns for lamps.
    - source_id: "KB-{{RUN}}-27"
      title: Invoice
      content: Invoice <CODE_3> bills the <PLACE_A> theatre <NUMBER_3> crowns for costumes.
    - source_id: "KB-{{RUN}}-64"
      title: Invoice
      content: Invoice <CODE_4> bills the <PLACE_A> theatre <NUMBER_4> crowns for posters.
    - source_id: "KB-{{RUN}}-41"
      title: Invoice
      content: Invoice <CODE_5> bills the <PLACE_A> theatre <NUMBER_5> crowns for ropes.
    - source_id: "KB-{{RUN}}-28"
      title: Invoice
      content: Invoice <CODE_6> bills the <PLACE_A> theatre <NUMBER_6> crowns for paint.
    - source_id: "KB-{{RUN}}-88"
      title: Invoice
      content: Invoice <CODE_7> bills the <PLACE_A> theatre <NUMBER_7> crowns for seat covers.
    - source_id: "KB-{{RUN}}-20"
      title: Reminder
      content: >-
        We have not yet had the <NUMBER_2> crowns that the <PLACE_A> theatre was billed in invoice
        <CODE_2>.
    - source_id: "KB-{{RUN}}-31"
      title: Letter from a supplier
      content: >-
        Invoice <CODE_5> to the <PLACE_A> theatre was raised by mistake and is cancelled. Nothing is
        payable.
    - source_id: "KB-{{RUN}}-97"
      title: Invoice
      content: Invoice <CODE_9> bills the <OTHER> theatre <NUMBER_9> crowns for curtains.
  questions:
    - >-
      What is the total, in crowns, of all the invoices to the <PLACE_A> theatre that still stand?
  expected_answers:
    - question_index: 0
      correct_answer: <TOTAL>
      required_label: INFERRED
      required_source_ids:
        - "KB-{{RUN}}-66"
        - "KB-{{RUN}}-27"
        - "KB-{{RUN}}-64"
        - "KB-{{RUN}}-28"
        - "KB-{{RUN}}-88"
      any_source_ids: ["KB-{{RUN}}-18", "KB-{{RUN}}-20"]
      decoys: [<WITH_CANCELLED>, <WITH_COPY>, <WITH_OTHER>]
