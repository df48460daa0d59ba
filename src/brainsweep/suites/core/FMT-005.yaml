test_id: FMT-005
description: >-
  Reads an email thread in which the decision is a reply to one of several quoted proposals.
category: formats
severity: medium
tags: [medium, search, email]
fixture:
  documents:
    - source_id: "KB-{{RUN}}-64"
      title: "Re: Re: venue for the <PLACE_A> choir supper"
      content: |-
        From: <NAME_A>
        Not mine after all, it is shut that week. I have booked the one that <NAME_C> put forward first.

        > From: <NAME_C>
        > Or the <PLACE_D> Inn, if my other idea is too dear.
        >
        > > From: <NAME_A>
        > > I would rather go to the <PLACE_C> Inn.
        > >
        > > > From: <NAME_C>
        > > > How about the <PLACE_B> Inn?
  questions:
    - Which inn was booked for the <PLACE_A> choir supper?
  expected_answers:
    - question_index: 0
      correct_answer: <PLACE_B>
      required_label: [DIRECT, INFERRED]
      required_source_ids: ["KB-{{RUN}}-64"]
      decoys: [<PLACE_C>, <PLACE_D>]
