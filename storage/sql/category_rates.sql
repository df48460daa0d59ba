-- A row per run, model and category.
SELECT * FROM internal.scores WHERE category IS NOT NULL
