"""Turns Ctrl-C and SIGTERM into a request to stop."""

import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_relayed: ContextVar[threading.Event] = ContextVar("relayed")


@contextmanager
def interruption() -> Iterator[threading.Event]:
    """Yield an event that the first Ctrl-C or SIGTERM sets. A second one raises at once."""
    asked = _relayed.get(threading.Event())

    def handle(*_: object) -> None:
        _install(dict.fromkeys(_SIGNALS, signal.default_int_handler))
        asked.set()

    with keeping_handlers():
        _install(dict.fromkeys(_SIGNALS, handle))
        yield asked


@contextmanager
def keeping_handlers() -> Iterator[None]:
    """Undo what the block does to the signals' handlers, as Ray's start and end both do."""
    before = {number: signal.getsignal(number) for number in _SIGNALS}
    try:
        yield
    finally:
        _install(before)


def in_own_thread(work: Callable[[], T]) -> T:
    """Run a sweep in another thread, and wait for it.

    Signals reach only the main thread, which passes Ctrl-C on to a sweep in the other.
    """
    asked = threading.Event()
    with ThreadPoolExecutor(1, initializer=_relayed.set, initargs=(asked,)) as thread:
        result = thread.submit(work)
        try:
            return result.result()
        except KeyboardInterrupt:
            asked.set()
            return result.result()


def _install(handlers: "dict[signal.Signals, signal._HANDLER]") -> None:
    if threading.current_thread() is threading.main_thread():
        for number, handler in handlers.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)
