-- A row per planned run, model and case. A trial that erred, or has no result yet, is left out of
-- pass_rate, fails in worst_rate and passes in best_rate.
WITH plan AS (
    SELECT run_id, unnest(models) AS model, case_id, category, severity, fingerprint, repetitions
    FROM cases
), counts AS (
    SELECT * REPLACE (
        coalesce(graded, 0) AS graded,
        coalesce(errors, 0) AS errors,
        coalesce(passes, 0) AS passes,
        coalesce(critical_failures, 0) AS critical_failures
    )
    FROM plan
    LEFT JOIN internal.totals USING (run_id, model, case_id)
)
SELECT
    run_id,
    model,
    case_id,
    category,
    severity,
    repetitions AS planned,
    graded,
    errors,
    passes,
    passes / nullif(graded, 0) AS pass_rate,
    internal.wilson(passes, graded, -1) AS ci_low,
    internal.wilson(passes, graded, 1) AS ci_high,
    passes / repetitions AS worst_rate,
    (repetitions - graded + passes) / repetitions AS best_rate,
    mean_score,
    critical_failures,
    if(unpriced, NULL, coalesce(known_cost, 0)) AS cost_usd,
    fingerprint,
    -- Of one case, only the repetitions can vary.
    ci_low AS suite_ci_low,
    ci_high AS suite_ci_high
FROM counts
