"""The signals that ask us to save and end."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def noting_signals() -> Iterator[threading.Event]:
    """Ctrl+C, a kill, a scheduler's warning or a lost terminal sets the event.

    A second Ctrl+C does not wait for whoever watches it.
    """
    signalled = threading.Event()

    def on_signal(number: int, _: object) -> None:
        if signalled.is_set() and number == signal.SIGINT:
            raise KeyboardInterrupt
        signalled.set()

    with _handling([signal.SIGINT, *_endings(hang_up=True)], on_signal):
        yield signalled


@contextmanager
def interrupted_by_signals(hang_up: bool = False) -> Iterator[None]:
    """A kill, a scheduler's warning, and with `hang_up` a lost terminal, act as Ctrl+C does."""
    with _handling(_endings(hang_up), signal.default_int_handler):
        yield


def _endings(hang_up: bool) -> list[signal.Signals]:
    # Under nohup the hang-up is ignored, and must stay so.
    is_heard = hang_up and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN
    return [signal.SIGTERM, signal.SIGUSR1, *[signal.SIGHUP] * is_heard]


@contextmanager
def _handling(numbers: list[signal.Signals], handler: Callable[[int, Any], None]) -> Iterator[None]:
    is_main = threading.current_thread() is threading.main_thread()
    earlier = {number: signal.signal(number, handler) for number in numbers if is_main}
    try:
        yield
    finally:
        for number, own in earlier.items():
            signal.signal(number, own)
