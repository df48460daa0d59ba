test_id: HOP-004
description: >-
  Finds the one name on two long lists that is missing from a third, where most names come close.
category: multi_hop
severity: medium
tags: [hard, search]
values:
  AWAY: "[NAME_B, NAME_C, repeat(14, '<NAME_*>')]"
  FIRST_AID: shuffle(NAME_A, NAME_D, AWAY, repeat(16, '<NAME_*>'))
  WINCH: shuffle(NAME_A, NAME_E, AWAY, repeat(16, '<NAME_*>'))
  ON_LEAVE: shuffle(AWAY, repeat(8, '<NAME_*>'))
fixture:
  documents:
    - source_id: "KB-{{RUN}}-65"
      title: "<PLACE_A> mountain rescue: first aid certificates"
      content: <FIRST_AID>
    - source_id: "KB-{{RUN}}-11"
      title: "<PLACE_A> mountain rescue: winch training completed"
      content: <WINCH>
    - source_id: "KB-{{RUN}}-90"
      title: "<PLACE_A> mountain rescue: on leave this week"
      content: <ON_LEAVE>
  questions:
    - >-
      Which member of <PLACE_A> mountain rescue has a first aid certificate, has completed winch
      training and is not on leave this week?
  expected_answers:
    - question_index: 0
      correct_answer: <NAME_A>
      required_label: INFERRED
      required_source_ids: ["KB-{{RUN}}-65", "KB-{{RUN}}-11", "KB-{{RUN}}-90"]
      decoys: [<NAME_B>, <NAME_C>, <NAME_D>, <NAME_E>]
