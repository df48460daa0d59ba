test_id: FMT-004
description: >-
  Resolves a setting in nested JSON through two levels of inheritance, past a disabled override.
category: formats
severity: medium
tags: [hard, search, json]
fixture:
  documents:
    - source_id: "KB-{{RUN}}-74"
      title: <COMPANY_A> pump profiles
      content: |-
        {"comment": "A profile takes what it lacks from the one it extends. Disabled blocks are ignored.",
         "default": {"limits": {"flow": <NUMBER_B>, "head": <NUMBER_*>}},
         "<WORD_C>": {"extends": "default", "limits": {"flow": <NUMBER_A>}, "alarms": {"flow": <NUMBER_C>}},
         "<WORD_D>": {"extends": "default", "limits": {"flow": <NUMBER_D>}},
         "<WORD_B>": {"extends": "<WORD_C>", "limits": {"disabled": true, "flow": <NUMBER_E>}},
         "<WORD_A>": {"extends": "<WORD_B>", "limits": {"head": <NUMBER_F>}, "alarms": {"flow": <NUMBER_G>}}}
  questions:
    - What flow limit applies to the <COMPANY_A> pump profile <WORD_A>?
  expected_answers:
    - question_index: 0
      correct_answer: <NUMBER_A>
      required_label: [DIRECT, INFERRED]
      required_source_ids: ["KB-{{RUN}}-74"]
      decoys: [<NUMBER_B>, <NUMBER_C>, <NUMBER_D>, <NUMBER_E>, <NUMBER_F>, <NUMBER_G>]
