"""Runs a sweep and its gate on a timetable, as a Prefect deployment.

Start at `manage`, which the commands call. `deployment` serves `scheduled_flow`.
"""
