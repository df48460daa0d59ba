-- A row per run and case, as planned.
SELECT * FROM stored.cases
