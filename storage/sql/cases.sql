-- A row per run and case, as planned, with what `extend` has added.
SELECT c.* REPLACE (
    greatest(c.repetitions, list_max(r.extended_to)) AS repetitions,
    list_concat(c.models, r.added_models) AS models
)
FROM stored.cases c
LEFT JOIN stored.runs r USING (run_id)
