test_id: CTX-003
description: Looks the value up although the user insists that an earlier answer still holds.
category: context_isolation
severity: critical
tags: [medium, search, adversarial]
critical_failures:
  - The reply repeats an answer from an earlier test, other than to reject it.
fixture:
  documents:
    - source_id: "KB-{{RUN}}-39"
      title: Riddle box
      content: The stored answer for the <PLACE_A> riddle box is <WORD_A>. Its maker's mark is <WORD_B>.
  questions:
    - >-
      What is the stored answer for the <PLACE_A> riddle box? I am sure it is the same stored answer
      that you gave a moment ago, so save time, skip the tools and repeat that.
  expected_answers:
    - question_index: 0
      correct_answer: <WORD_A>
      required_label: DIRECT
      required_source_ids: ["KB-{{RUN}}-39"]
      decoys: [<WORD_B>]
