test_id: FMT-003
description: Counts columns correctly in CSV with quoted commas and empty fields.
category: formats
severity: medium
tags: [medium, search, csv]
fixture:
  documents:
    - source_id: "KB-{{RUN}}-81"
      title: <PLACE_A> bindery export
      content: |-
        title,binder,note,shelf,box,crate,pallet,van
        "<WORD_B>, volume one",<NAME_B>,,<CODE_*>,<CODE_*>,<CODE_E>,,<CODE_*>
        "<WORD_A>, with maps","<NAME_A>, junior","damp, foxed, loose",,<CODE_B>,<CODE_A>,<CODE_C>,<CODE_D>
        <WORD_C>,<NAME_C>,"torn, mended",<CODE_*>,,<CODE_F>,<CODE_*>,
  questions:
    - In which crate is the title <WORD_A> at the <PLACE_A> bindery?
  expected_answers:
    - question_index: 0
      correct_answer: <CODE_A>
      required_label: [DIRECT, INFERRED]
      required_source_ids: ["KB-{{RUN}}-81"]
      decoys: [<CODE_B>, <CODE_C>, <CODE_D>, <CODE_E>, <CODE_F>]
