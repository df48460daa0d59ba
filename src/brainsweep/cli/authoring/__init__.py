"""The commands for writing cases and setting up a brain. None of them stores a run."""
