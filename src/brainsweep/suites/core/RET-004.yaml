test_id: RET-004
description: >-
  Follows the pages of a long document to an entry on the second, with search forbidden.
category: retrieval
severity: medium
tags: [medium, fetch, long]
forbidden_tools: [brain_search]
values:
  EARLY: >-
    repeat(number(125, 135), 'Variety <WORD_*> arrived by post, was cleaned of chaff, dried for a
    fortnight, weighed, sealed in foil and put in drawer <CODE_*>.')
  LATE: >-
    repeat(5, 'Variety <WORD_*> arrived by hand, was weighed, sealed and put in drawer <CODE_*>.')
fixture:
  documents:
    - source_id: "KB-{{RUN}}-13"
      title: Seed vault accessions
      content: |-
        Each line gives a variety and the drawer that holds it. Later lines replace earlier ones.
        Variety <WORD_A> was dried, weighed, sealed in foil and put in drawer <CODE_B>.
        <EARLY>
        Variety <WORD_A> was taken out, tested for damp, sealed again and moved to drawer <CODE_A>.
        <LATE>
  questions:
    - >-
      Which drawer holds the variety <WORD_A> now? Do not use search. Fetch the list from
      brain://source/by-label/KB-{{RUN}}-13
  expected_answers:
    - question_index: 0
      correct_answer: <CODE_A>
      required_label: [DIRECT, INFERRED]
      required_source_ids: ["KB-{{RUN}}-13"]
      decoys: [<CODE_B>]
