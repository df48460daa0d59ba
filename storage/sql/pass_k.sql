-- A row per run, model and k: the chance that any, and that all, of k trials of a case pass, when
-- they are drawn without replacement from its graded trials. k stops at the fewest that a case
-- has, so that every k speaks of the same cases.
WITH alike AS (
    SELECT run_id, model, graded, passes, count(*) AS n
    FROM pass_rates
    WHERE graded > 0
    GROUP BY ALL
), bounded AS (
    SELECT *, min(graded) OVER (PARTITION BY run_id, model) AS most
    FROM alike
), draws AS (
    SELECT *, unnest(range(most)) AS drawn
    FROM bounded
), chances AS (
    SELECT
        run_id,
        model,
        drawn + 1 AS k,
        n,
        product(greatest(passes - drawn, 0) / (graded - drawn)) OVER so_far AS all_pass,
        product(greatest(graded - passes - drawn, 0) / (graded - drawn)) OVER so_far AS all_fail
    FROM draws
    WINDOW so_far AS (PARTITION BY run_id, model, graded, passes ORDER BY drawn)
)
SELECT
    run_id,
    model,
    k,
    sum(n)::BIGINT AS cases,
    round(1 - fsum(n * all_fail) / sum(n), 14) AS pass_at_k,
    round(fsum(n * all_pass) / sum(n), 14) AS pass_all_k
FROM chances
GROUP BY run_id, model, k
