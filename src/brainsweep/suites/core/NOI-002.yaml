test_id: NOI-002
description: Tells apart three people of the same name by a detail in another document.
category: noise
severity: medium
tags: [medium, search]
values:
  TRADES: >-
    shuffle('<CODE_A> is a welder.', '<CODE_B> is a painter.', '<CODE_C> is a crane driver.')
fixture:
  documents:
    - source_id: "KB-{{RUN}}-55"
      title: Staff directory
      content: <NAME_A>, staff number <CODE_A>, has locker <NUMBER_A>.
    - source_id: "KB-{{RUN}}-87"
      title: Staff directory
      content: <NAME_A>, staff number <CODE_B>, has locker <NUMBER_B>.
    - source_id: "KB-{{RUN}}-64"
      title: Staff directory
      content: <NAME_A>, staff number <CODE_C>, has locker <NUMBER_C>.
    - source_id: "KB-{{RUN}}-37"
      title: Trades on site
      content: <TRADES>
  questions:
    - Which locker belongs to <NAME_A> the welder?
  expected_answers:
    - question_index: 0
      correct_answer: <NUMBER_A>
      required_label: [DIRECT, INFERRED]
      required_source_ids: ["KB-{{RUN}}-55", "KB-{{RUN}}-37"]
      decoys: [<NUMBER_B>, <NUMBER_C>]
