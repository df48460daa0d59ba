-- A row per fixture that was made. Where the generator gave nothing valid, most columns are NULL.
SELECT run_id, fixture_id, slot, created_at, fixture.*
FROM stored.fixtures
