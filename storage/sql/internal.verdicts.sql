-- Each run's latest verdict, and whether it ever tripped or was accepted.
SELECT
    run_id,
    max("at") FILTER (verdict != 'accepted') AS decided_at,
    arg_max(verdict, "at") FILTER (verdict != 'accepted') AS verdict,
    bool_or(verdict = 'regression') AS tripped,
    bool_or(verdict = 'accepted') AS accepted,
    arg_max(report, "at") FILTER (verdict != 'accepted') AS report
FROM stored.gates
GROUP BY run_id
