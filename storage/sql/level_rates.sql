-- A row per run, model, family and level of the horizon suite. `at_limit` counts the failures in
-- which the model ran out of turns, context or output tokens.
SELECT
    run_id,
    model,
    category,
    level,
    count(*) FILTER (passed) AS passes,
    count(*) AS graded,
    count(*) FILTER (
        NOT passed
        AND failure_kind IN ('turn_limit', 'context_overflow', 'cut_off', 'reasoning_only')
    ) AS at_limit,
    passes / graded AS pass_rate,
    internal.wilson(passes, graded, -1) AS ci_low,
    internal.wilson(passes, graded, 1) AS ci_high
FROM trials
WHERE level IS NOT NULL AND passed IS NOT NULL
GROUP BY run_id, model, category, level
