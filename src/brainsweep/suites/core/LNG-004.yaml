test_id: LNG-004
description: >-
  Follows a chain through French, Chinese and Arabic documents, where a negation decides the way.
category: multilingual
severity: medium
tags: [hard, search, french, chinese, arabic]
fixture:
  documents:
    - source_id: "KB-{{RUN}}-48"
      title: Registre des expéditions
      content: >-
        Le piano de <NAME_A> ne voyage plus à bord du <PLACE_B> : il a été transféré sur le
        <PLACE_A>.
    - source_id: "KB-{{RUN}}-96"
      title: 船期通告
      content: 货轮<PLACE_A>原定停靠<PLACE_C>港，因大雾改在<PLACE_D>港卸货。货轮<PLACE_B>仍在<PLACE_C>港卸货。
    - source_id: "KB-{{RUN}}-47"
      title: دليل الموانئ
      content: مدير ميناء <PLACE_D> هو <NAME_B>، ونائبه <NAME_C>.
    - source_id: "KB-{{RUN}}-73"
      title: دليل الموانئ
      content: مدير ميناء <PLACE_C> هو <NAME_D>.
  questions:
    - >-
      Who is the director of the port where the piano of <NAME_A> will be unloaded? Spell the name
      as the source does.
  expected_answers:
    - question_index: 0
      correct_answer: <NAME_B>
      required_label: [DIRECT, INFERRED]
      required_source_ids: ["KB-{{RUN}}-48", "KB-{{RUN}}-96", "KB-{{RUN}}-47"]
      decoys: [<NAME_C>, <NAME_D>]
