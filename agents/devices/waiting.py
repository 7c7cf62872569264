"""Waiting for a compiled call that uses a device, which may take hours."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from .. import engine
from .link import DeviceError, Link

Result = TypeVar("Result")
_SECONDS_PER_LOOK = 0.2


def wait_for(
    link: Link, call: Callable[[], Result], look: Callable[[], None] | None = None
) -> Result:
    """The checked result of `call`. It runs on another thread, so that this one can heed Ctrl+C,
    and `look` now and then. If either raises, no further job is sent.
    """

    def on_cpu() -> Result:
        with engine.device_scope("cpu")[0]:
            return call()

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(on_cpu)
        try:
            while not wait([running], _SECONDS_PER_LOOK).done:
                if look:
                    look()
        except BaseException:
            link.failure = DeviceError("It was interrupted.")
            wait([running])
            link.failure = None
            raise
    link.check()
    return running.result()
