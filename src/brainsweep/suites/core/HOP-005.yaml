test_id: HOP-005
description: Tracks an object through swaps that are recorded out of order in three documents.
category: multi_hop
severity: medium
tags: [hard, search]
values:
  DAY_LOG: |-
    shuffle(
      'Monday 10:00: swapped the contents of <CODE_1> and <CODE_3>.',
      'Tuesday 11:00: swapped the contents of <CODE_4> and <CODE_5>.',
      'Wednesday 09:00: swapped the contents of <CODE_2> and <CODE_3>.',
      'Thursday 14:00: swapped the contents of <CODE_3> and <CODE_5>.',
      'Friday 15:00: swapped the contents of <CODE_2> and <CODE_3>.')
  NIGHT_LOG: |-
    shuffle(
      'Monday 22:00: swapped the contents of <CODE_2> and <CODE_4>.',
      'Wednesday 02:00: swapped the contents of <CODE_1> and <CODE_5>.',
      'Wednesday 23:00: swapped the contents of <CODE_1> and <CODE_4>.',
      'Friday 01:00: swapped the contents of <CODE_2> and <CODE_4>.',
      'Friday 21:00: a swap of <CODE_3> and <CODE_5> was planned but not carried out.')
fixture:
  documents:
    - source_id: "KB-{{RUN}}-24"
      title: "<PLACE_A> museum: opening inventory"
      content: >-
        At the start of Monday, case <CODE_1> held the <WORD_1> mask, case <CODE_2> the <WORD_2>
        mask, case <CODE_3> the <WORD_3> mask, case <CODE_4> the <WORD_4> mask and case <CODE_5> the
        <WORD_5> mask.
    - source_id: "KB-{{RUN}}-54"
      title: "<PLACE_A> museum: day staff log"
      content: <DAY_LOG>
    - source_id: "KB-{{RUN}}-89"
      title: "<PLACE_A> museum: night staff log"
      content: <NIGHT_LOG>
  questions:
    - >-
      Going by the inventory and both staff logs, which mask was in case <CODE_3> of the <PLACE_A>
      museum at the end of Friday?
  expected_answers:
    - question_index: 0
      correct_answer: <WORD_2>
      required_label: INFERRED
      required_source_ids: ["KB-{{RUN}}-24", "KB-{{RUN}}-54", "KB-{{RUN}}-89"]
      decoys: [<WORD_1>, <WORD_3>, <WORD_4>, <WORD_5>]
