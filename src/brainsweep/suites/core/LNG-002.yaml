test_id: LNG-002
description: Searches and answers in Japanese, with no spaces and no Latin name to search by.
category: multilingual
severity: medium
tags: [medium, search, japanese]
values:
  OPENED: written(DATE_A, 'ja')
  REBUILT: written(DATE_A + number(400, 900), 'ja')
  OTHER: written(DATE_B, 'ja')
fixture:
  documents:
    - source_id: "KB-{{RUN}}-90"
      title: 温泉旅館の沿革
      content: 月見谷の温泉旅館は<OPENED>に開業し、<REBUILT>に建て替えられました。
    - source_id: "KB-{{RUN}}-66"
      title: 温泉旅館の沿革
      content: 星降り峠の温泉旅館は<OTHER>に開業しました。
  questions:
    - 月見谷の温泉旅館が開業したのは何年何月何日ですか。
  expected_answers:
    - question_index: 0
      correct_answer: <OPENED>
      required_label: DIRECT
      required_source_ids: ["KB-{{RUN}}-90"]
      decoys: [<REBUILT>, <OTHER>]
