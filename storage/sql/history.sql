-- A row per sweep, model and case. Regrades and confirmations are no fresh, unselected evidence.
SELECT
    p.*,
    r.name,
    r.started_at,
    r.generator_fingerprint,
    r.judge_fingerprint,
    coalesce(r.grader, 1) AS grader
FROM pass_rates p
JOIN stored.runs r USING (run_id)
WHERE r.kind = 'sweep'
