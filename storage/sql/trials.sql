-- A row per trial: its first graded attempt, or else its last. This is the one place where a review
-- overrides the grader, so whatever counts verdicts must read this view and not the stored table.
WITH reviewed AS (
    -- By slot and model, which are far cheaper to read than a trial's id.
    SELECT t.*, r.passed AS review, r.note AS review_note, r.passed != t.passed AS overturned
    FROM stored.trials t
    LEFT JOIN (FROM reviews WHERE latest) r USING (run_id, slot, model)
)
SELECT
    * EXCLUDE (review, review_note, overturned) REPLACE (
        coalesce(grader, 1) AS grader,
        if(overturned, review, passed) AS passed,
        if(overturned, if(review, 'passed', 'failed'), status) AS status,
        if(overturned, review::DOUBLE, score) AS score,
        if(overturned, false, critical_failure) AS critical_failure,
        if(overturned, NULL, diagnosis) AS diagnosis,
        if(overturned, if(review, NULL, 'review'), failure_kind) AS failure_kind,
        if(overturned, if(review, NULL, coalesce(nullif(review_note, ''), 'failed by a review')),
            failure_reason) AS failure_reason
    ),
    passed AS graded_passed,
    overturned IS NOT NULL AS reviewed
FROM reviewed
