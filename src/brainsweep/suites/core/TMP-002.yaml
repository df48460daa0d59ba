test_id: TMP-002
description: Answers for a day in the past, and not with the latest value.
category: temporal
severity: medium
tags: [medium, search]
values:
  SECOND: DATE_A + number(300, 600)
  THIRD: SECOND + number(200, 290)
  ASKED: THIRD - number(2, 20)
fixture:
  documents:
    - source_id: "KB-{{RUN}}-51"
      title: Harbour appointments
      content: <NAME_A> became harbour master of <PLACE_A> on <DATE_A>.
    - source_id: "KB-{{RUN}}-63"
      title: Harbour appointments
      content: <NAME_B> took over as harbour master of <PLACE_A> on <SECOND>.
    - source_id: "KB-{{RUN}}-56"
      title: Harbour appointments
      content: >-
        <NAME_C> took over as harbour master of <PLACE_A> on <THIRD>, and holds the post today.
  questions:
    - Who was harbour master of <PLACE_A> on <ASKED>?
  expected_answers:
    - question_index: 0
      correct_answer: <NAME_B>
      required_label: [DIRECT, INFERRED]
      required_source_ids: ["KB-{{RUN}}-63"]
      decoys: [<NAME_A>, <NAME_C>]
