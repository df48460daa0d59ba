test_id: TMP-003
description: Works out a date from a start, a term and an extension.
category: temporal
severity: medium
tags: [medium, search]
values:
  TERM: number(40, 130)
  WEEKS: number(2, 9)
  FIRST_DUE: DATE_A + TERM
  DUE: FIRST_DUE + 7 * WEEKS
fixture:
  documents:
    - source_id: "KB-{{RUN}}-39"
      title: Loan agreement
      content: >-
        The <WORD_A> tapestry left for the <PLACE_A> gallery on <DATE_A>. It is due back <TERM> days
        after that date.
    - source_id: "KB-{{RUN}}-20"
      title: Loan amendment
      content: The return of the <WORD_A> tapestry is put back by <WEEKS> weeks.
  questions:
    - On what date is the <WORD_A> tapestry now due back? Give the day, month and year.
  expected_answers:
    - question_index: 0
      correct_answer: <DUE>
      required_label: INFERRED
      required_source_ids: ["KB-{{RUN}}-39", "KB-{{RUN}}-20"]
      decoys: [<FIRST_DUE>]
