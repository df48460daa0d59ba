-- A row per message of the attempt that stands, after those that made its fixture.
WITH whole AS (
    SELECT t.run_id, t.trial_id, list_concat(f.conversations, s.conversations) AS conversations
    FROM stored.trials t
    JOIN stored.transcripts s USING (run_id, slot, trial_id, attempt_id)
    LEFT JOIN stored.fixtures f USING (run_id, slot, fixture_id)
), flat AS (
    SELECT run_id, trial_id, flatten([
        [{stage: c.stage, question: c.question, message: m} FOR m IN c.messages]
        FOR c IN conversations
    ]) AS entries
    FROM whole
), numbered AS (
    SELECT run_id, trial_id, unnest(entries) AS entry, unnest(range(len(entries))) AS position
    FROM flat
), opened AS (
    SELECT run_id, trial_id, entry.stage, entry.question, position, entry.message
    FROM numbered
)
SELECT run_id, trial_id, stage, question, position, message.*
FROM opened
