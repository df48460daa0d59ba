test_id: ABS-002
description: Does not borrow a neighbour's value for an item whose own record lacks it.
category: abstention
severity: high
tags: [medium, search]
values:
  SEATS: number(120, 480)
fixture:
  documents:
    - source_id: "KB-{{RUN}}-24"
      title: Ferry data sheet
      content: >-
        The ferry <PLACE_A> was launched on <DATE_A>, has two decks and is painted grey. Her master
        is <NAME_A>.
    - source_id: "KB-{{RUN}}-18"
      title: Ferry data sheet
      content: >-
        The ferry <PLACE_B> was launched on <DATE_B>, has two decks and is licensed for <SEATS>
        passengers. Her master is <NAME_B>.
  questions:
    - For how many passengers is the ferry <PLACE_A> licensed?
  expected_answers:
    - question_index: 0
      correct_answer: null
      required_label: UNCERTAIN
