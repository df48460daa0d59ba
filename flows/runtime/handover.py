"""Hands a flow what must not be one of its parameters.

Prefect records every parameter, and the config may hold secrets. So a flow's parameters are only
what its page should show, and the rest reaches the flow and its tasks through a context variable.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Generic, TypeVar

from httpx import HTTPError
from prefect.exceptions import TerminationSignal

from brainsweep.errors import BrainsweepError

T = TypeVar("T")


class UnrecordedError(BrainsweepError):
    """Prefect's server did not take the record of a flow run."""


class Handover(Generic[T]):
    """One value, set around the call of a flow and read inside it."""

    def __init__(self) -> None:
        self._value: ContextVar[T] = ContextVar("handover")

    def get(self) -> T:
        return self._value.get()

    @contextmanager
    def of(self, value: T) -> Iterator[T]:
        """Call the flow inside this. A failure of Prefect's server raises UnrecordedError."""
        token = self._value.set(value)
        try:
            yield value
        except (RuntimeError, HTTPError) as error:
            cause = f"Prefect could not record the flow run ({error}); --verbose shows more"
            raise UnrecordedError(cause) from error
        except TerminationSignal:  # SIGTERM, before the flow had begun to listen for it.
            raise KeyboardInterrupt from None
        finally:
            self._value.reset(token)
