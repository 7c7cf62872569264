"""A run in the hands of whoever trains it."""

import os
import time
from contextlib import suppress
from typing import IO

from .files import open_plain
from .run import Run
from .status import Status


class Job:
    """Holds the run's lock from the moment that it is accepted until its worker ends, so the run
    never looks interrupted in between.
    """

    def __init__(self, run: Run, lock: IO[bytes]) -> None:
        self.run, self.lock, self._lock_file = run, lock, os.fstat(lock.fileno())

    @property
    def is_in_place(self) -> bool:
        """Whether the run's path still leads to the folder that is locked, and not to another."""
        try:
            return os.path.samestat(self._lock_file, self.run.lock_path.stat())
        except OSError:
            return False

    @property
    def why_lost(self) -> str:
        return (
            f"'{self.run.name}' was moved or deleted while it trained. "
            "If it was moved, resume it where it is now."
        )

    def log(self, text: str) -> None:
        line = f"{time.strftime('%Y-%m-%d %H:%M:%S')} {text.strip()}\n"
        if self.is_in_place:
            with suppress(OSError), open_plain(self.run.log_path, "ab") as log:
                log.write(line.encode(errors="replace"))

    def write_end(self, status: Status) -> None:
        self.run.stop_path.unlink(missing_ok=True)
        self.run.write_last_status(status)
