-- A row per run that was gated or accepted, with its latest verdict.
WITH decided_on AS (
    -- Reports of the first release have these counts only for each model.
    SELECT
        *,
        coalesce((report ->> 'planned')::BIGINT, list_sum((report ->> '$.suites[*].planned')::BIGINT[])) AS then_planned,
        coalesce((report ->> 'graded')::BIGINT, list_sum((report ->> '$.suites[*].graded')::BIGINT[])) AS then_graded
    FROM internal.verdicts
)
SELECT
    decided_on.* EXCLUDE (then_planned, then_graded),
    coalesce(then_planned != planned OR then_graded != graded, false) AS outdated
FROM decided_on
LEFT JOIN runs USING (run_id)
