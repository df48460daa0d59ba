"""The story of a run, on Prefect and Ray. Nothing else imports either library.

Start at `run`, which calls the three steps in order: `plan`, `sweep` and `regression`. `workers/`
holds what runs the trials, `runtime/` starts Prefect and Ray, `follow_up/` plans from a stored
run, and `schedule/` repeats one. `climb` chooses the levels of `--level auto`.
"""
