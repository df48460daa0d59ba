test_id: TMP-004
description: >-
  Tells the day of a decision from the day it takes effect, where one change was revoked beforehand.
category: temporal
severity: high
tags: [hard, search]
sources: exact
values:
  START_A: DATE_A + 30
  PASSED_B: DATE_A + number(100, 130)
  START_B: DATE_A + number(300, 330)
  PASSED_C: DATE_A + number(340, 360)
  REVOKED: DATE_A + number(370, 390)
  START_C: DATE_A + number(400, 420)
  PASSED_D: DATE_A + number(430, 450)
  ASKED: DATE_A + number(460, 480)
  START_D: DATE_A + number(490, 520)
fixture:
  documents:
    - source_id: "KB-{{RUN}}-57"
      title: Market bylaw <CODE_A>
      content: >-
        Passed on <DATE_A>. From <START_A> a stall at <PLACE_A> market costs <NUMBER_A> crowns a
        year.
    - source_id: "KB-{{RUN}}-63"
      title: Market bylaw <CODE_B>
      content: >-
        Passed on <PASSED_B>. From <START_B> a stall at <PLACE_A> market costs <NUMBER_B> crowns a
        year.
    - source_id: "KB-{{RUN}}-33"
      title: Market bylaw <CODE_C>
      content: >-
        Passed on <PASSED_C>. From <START_C> a stall at <PLACE_A> market costs <NUMBER_C> crowns a
        year.
    - source_id: "KB-{{RUN}}-13"
      title: Market bylaw <CODE_D>
      content: >-
        Passed on <PASSED_D>. From <START_D> a stall at <PLACE_A> market costs <NUMBER_D> crowns a
        year.
    - source_id: "KB-{{RUN}}-48"
      title: <PLACE_A> council minutes
      content: On <REVOKED> the council revoked <CODE_C>, which will therefore never take effect.
  questions:
    - What did a stall at <PLACE_A> market cost a year on <ASKED>, in crowns?
  expected_answers:
    - question_index: 0
      correct_answer: <NUMBER_B>
      required_label: [DIRECT, INFERRED]
      required_source_ids: ["KB-{{RUN}}-63"]
      any_source_ids: ["KB-{{RUN}}-63", "KB-{{RUN}}-33", "KB-{{RUN}}-13", "KB-{{RUN}}-48"]
      decoys: [<NUMBER_A>, <NUMBER_C>, <NUMBER_D>]
