"""What a command opens once, and hands down to its flows."""

from dataclasses import dataclass

from brainsweep.config.schema import Config
from brainsweep.flows.outcome import Watch
from brainsweep.storage.store import Store


@dataclass(frozen=True, slots=True)
class Context:
    """The settings, the open store, and how to tell the user of progress."""

    config: Config
    store: Store
    watch: Watch | None = None
    verbose: bool = False
    lingering: bool = False  # Prefect and Ray are up already, and another command started them
