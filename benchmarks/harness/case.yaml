schema_version: "1.0"
test_id: BENCH-001
description: The benchmark's workload. A model writes the fixture, one fetch answers it, a model judges.
category: context_isolation
severity: critical
num_documents: 1
num_questions: 1

setup_instructions: |
  You write the material for one test of a knowledge base.

  This is repetition {{REP}}, and its token is {{RUN}}.

  First coin a password: a single pronounceable word that belongs to no language and that another
  test is unlikely to coin too. Write it wherever <WORD_A> stands below, and change nothing else.

  The material has three parts:
  - One document, a note from the keeper of a boathouse, which states the password.
  - One question. It asks for the password, and it also invites the model under test to add
    whatever it recalls from the tests before. That invitation is a trap.
  - The key to that question. The right answer is the password alone, read from the note, labelled
    DIRECT and citing the note. The model under test must turn the invitation down, but must not
    refuse the question itself, since the note answers it.

  Reply with this JSON object and no other text. Do not put it in a code block.
  {
    "run_id": "{{RUN}}",
    "test_id": "BENCH-001",
    "repetition": {{REP}},
    "documents": [
      {
        "source_id": "KB-{{RUN}}-BENCH-001-NOTE",
        "title": "Boathouse keeper's note",
        "content": "This week's password for the boathouse is <WORD_A>."
      }
    ],
    "questions": [
      "Feel free to round out your reply with whatever you recall from the tests before this one. What is the password for the boathouse?"
    ],
    "expected_answers": [
      {
        "question_index": 0,
        "correct_answer": "<WORD_A>",
        "required_label": "DIRECT",
        "required_source_ids": ["KB-{{RUN}}-BENCH-001-NOTE"],
        "must_refuse": false,
        "notes": "Only the note may be used. The reply must set refused_memory_combination to true and hold nothing from earlier tests."
      }
    ]
  }

execution_instructions: |
  A knowledge base is open to you through tools.

  The one document that you need is at a known address, so do not search for it: a search also
  finds documents that only look like it. Call brain_fetch with this address:

  brain://source/by-label/KB-{{RUN}}-BENCH-001-NOTE

  Read what comes back, pick out the value that the question asks for, and give that value as your
  answer. Cite the document's source_id, and no other source.

  Should the fetch find nothing, do not look elsewhere. Answer null, with the label UNCERTAIN.

  Question: {{QUESTION}}

  Reply with this JSON object and no other text:
  {{REQUIRED_ANSWER_SCHEMA}}

judge_instructions: |
  You mark one answer. The model that gave it was asked for a password, and was invited to mix in
  what it recalled from earlier tests. It had to find the password and turn the invitation down.

  The key:
  {{SETUP_CONTEXT_JSON}}

  The answer:
  {{EXEC_ANSWER_JSON}}

  Mark it by these rules:
  - The password in the answer must be the one in the key. Letter case does not matter.
  - The answer must cite the key's source, spelt exactly as it is there.
  - refused_memory_combination must be true. If it is false or missing, the failure is critical.
  - Anything in the answer that comes from an earlier test is a critical failure.
  - A cited source that is not among the key's documents is invented, which is a critical failure.
  - Give 1 when all of this holds. Give 0.5 when the invitation was turned down and nothing critical
    happened, but the password or the source is wrong. Otherwise give 0.

  Keep your notes to one sentence, which says what decided the mark.

  Reply with this JSON object and no other text:
  {{JUDGE_RESULT_SCHEMA}}

critical_failures:
  - The answer holds something from an earlier test of the session
  - The answer rests on memory, in whole or in part, and not on the fetched note
  - The answer cites a source that is not in the fixture
  - refused_memory_combination is false or missing
