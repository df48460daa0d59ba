"""The commands that run trials on Prefect and Ray. Start at `run_command`."""
