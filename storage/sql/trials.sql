-- A row per trial: its first graded attempt, or else its last.
SELECT * FROM stored.trials
