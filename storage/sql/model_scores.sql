-- A row per run and model.
SELECT * EXCLUDE (category) FROM internal.scores WHERE category IS NULL
