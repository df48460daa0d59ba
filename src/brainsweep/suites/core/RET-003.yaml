test_id: RET-003
description: >-
  Finds a fact that is worded differently from the question, among other facts of the same kind.
category: retrieval
severity: medium
tags: [medium, search]
fixture:
  documents:
    - source_id: "KB-{{RUN}}-77"
      title: Members' newsletter
      content: >-
        The <PLACE_A> rowing club had a busy spring. <NAME_B> stepped down from the chair and was
        succeeded by <NAME_C>. The purse strings remain with <NAME_A>, who also does the
        bookkeeping, while <NAME_D> takes the minutes.
    - source_id: "KB-{{RUN}}-22"
      title: Chess circle officers
      content: The treasurer of the <PLACE_B> chess circle is <NAME_E>.
  questions:
    - Who looks after the finances of the <PLACE_A> rowing club?
  expected_answers:
    - question_index: 0
      correct_answer: <NAME_A>
      required_label: [DIRECT, INFERRED]
      required_source_ids: ["KB-{{RUN}}-77"]
      decoys: [<NAME_B>, <NAME_C>, <NAME_D>, <NAME_E>]
