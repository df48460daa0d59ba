-- Each run as it was planned, and how it stands towards history. It is part of it if it is a sweep,
-- was not excluded, ran cases that were not chosen for having failed, and was not held against
-- another run's history.
WITH exclusions AS (
    SELECT run_id, arg_max(excluded, "at") AS excluded
    FROM stored.exclusions
    GROUP BY run_id
)
SELECT
    r.*,
    coalesce(exclusions.excluded, false) AS excluded,
    (settings ->> 'failed_in') IS NOT NULL AS selected,
    settings ->> 'baseline' AS baseline,
    kind = 'sweep' AND exclusions.excluded IS NOT TRUE AND NOT selected AND baseline IS NULL AS in_history
FROM stored.runs r
LEFT JOIN exclusions USING (run_id)
