test_id: AGG-002
description: Compares two measurements that are given in different units.
category: aggregation
severity: medium
tags: [medium, search]
values:
  KM: number(3, 9)
  TENTHS: pick(2, 4, 6, 8)
  GAP: pick(-1, 1) * number(15, 95)
  METRES: KM * 1000 + TENTHS * 100 + GAP
  LONGER: PLACE_A if GAP > 0 else PLACE_B
  SHORTER: PLACE_B if GAP > 0 else PLACE_A
fixture:
  documents:
    - source_id: "KB-{{RUN}}-81"
      title: Tunnel survey
      content: The <PLACE_A> tunnel is <METRES> metres long.
    - source_id: "KB-{{RUN}}-32"
      title: Tunnel survey
      content: The <PLACE_B> tunnel is <KM>.<TENTHS> kilometres long.
  questions:
    - Which is longer, the <PLACE_A> tunnel or the <PLACE_B> tunnel? Answer with that one name.
  expected_answers:
    - question_index: 0
      correct_answer: <LONGER>
      required_label: INFERRED
      required_source_ids: ["KB-{{RUN}}-81", "KB-{{RUN}}-32"]
      decoys: [<SHORTER>]
