-- model_scores, with the price of a pass. A regrade did not pay for its answers, so it has none.
SELECT s.*, if(kind = 'regrade', NULL, cost_usd / nullif(passes, 0)) AS cost_per_pass_usd
FROM model_scores s
JOIN stored.runs USING (run_id)
