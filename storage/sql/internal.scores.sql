-- Scores over cases, each of which weighs the same: of a whole run, and of each category.
WITH twice AS (
    SELECT *, unnest([NULL, category]) AS scope
    FROM pass_rates
), sums AS (
    SELECT
        run_id,
        model,
        scope AS category,
        count(*) AS cases,
        count(pass_rate) AS graded_cases,
        sum(planned)::BIGINT AS planned,
        sum(graded)::BIGINT AS graded,
        sum(errors)::BIGINT AS errors,
        sum(passes)::BIGINT AS passes,
        sum(critical_failures)::BIGINT AS critical_failures,
        fsum(pass_rate) AS total,
        fsum(pass_rate * pass_rate) AS squares,
        -- The trials that equal cases would need for a mean as sure as this one.
        count(pass_rate) ^ 2 / fsum(1 / nullif(graded, 0)) AS weight,
        -- One trial shows nothing of how its case varies, so it is taken to vary the most.
        fsum(if(graded > 1, pass_rate * (1 - pass_rate) / (graded - 1), graded / 4))
            / nullif(count(pass_rate), 0) ^ 2 AS variance,
        stddev_samp(pass_rate) AS spread,
        any_value(ci_low) AS lone_low,
        any_value(ci_high) AS lone_high,
        -- Rounded, so that the order in which threads add cannot break a tie or trip a threshold.
        round(favg(pass_rate), 14) AS pass_rate,
        round(favg(worst_rate), 14) AS worst_rate,
        round(favg(best_rate), 14) AS best_rate,
        favg(mean_score) AS mean_score,
        if(count(cost_usd) = count(*), fsum(cost_usd), NULL) AS cost_usd
    FROM twice
    GROUP BY run_id, model, scope
)
SELECT
    run_id,
    model,
    category,
    rank() OVER (PARTITION BY run_id, category ORDER BY worst_rate DESC) AS rank,
    cases,
    graded_cases,
    planned,
    graded,
    errors,
    passes,
    pass_rate,
    spread / sqrt(graded_cases) AS stderr,
    if(cases = 1, lone_low, internal.clustered(total, squares, graded_cases, -1)) AS ci_low,
    if(cases = 1, lone_high, internal.clustered(total, squares, graded_cases, 1)) AS ci_high,
    worst_rate,
    best_rate,
    mean_score,
    critical_failures,
    cost_usd,
    -- A case with no graded trial could have any rate.
    if(cases = 1, lone_low, internal.on_these(pass_rate, weight, variance, -1) * graded_cases / cases)
        AS suite_ci_low,
    if(cases = 1, lone_high,
        (internal.on_these(pass_rate, weight, variance, 1) * graded_cases + cases - graded_cases) / cases)
        AS suite_ci_high
FROM sums
