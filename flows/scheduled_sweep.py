"""The entry point that Prefect has stored for schedules which earlier releases deployed."""

from brainsweep.flows.schedule.scheduled_flow import scheduled_sweep

__all__ = ["scheduled_sweep"]
