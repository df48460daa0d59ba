-- A row per trial: its first graded attempt, or else its last.
SELECT * REPLACE (coalesce(grader, 1) AS grader) FROM stored.trials
