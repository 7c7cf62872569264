"""The driver's side of one run: it holds the lock, and writes what a node reports."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ..control import Job
from ..envs.errors import InputError, TrainingError
from ..plan import Plan
from ..store.files import writing_to
from ..store.run import STATUS
from ..store.status import State, Status
from . import mirror
from .mirror import Change


class Ledger:
    def __init__(self, job: Job, plan: Plan) -> None:
        self.run, self._lock, self.plan = job.run, job.lock, plan
        self.status, self._lock_file = job.run.stored_status(), os.fstat(job.lock.fileno())
        self.verdict = ""
        """Why ASHA stops it, if it does."""
        self.was_stopped = False
        """By the user."""

    @property
    def has_ended(self) -> bool:
        return self._lock.closed

    @property
    def wants_stop(self) -> bool:
        return self.was_stopped or bool(self.verdict)

    def take(self, changes: list[Change]) -> None:
        """A final status waits for `end`, which may have something to add."""
        with self._writing():
            mirror.apply(self.run.path, [change for change in changes if change.name != STATUS])
            for change in changes:
                if change.name == STATUS:
                    self.status = _status_in(change)
            if self.status.is_active:
                self.run.write_status(self.status)

    def announce(self, state: State, message: str) -> None:
        if (state, message) != (self.status.state, self.status.message):
            self.status.state, self.status.message, self.status.seconds_left = state, message, None
            with self._writing():
                self.run.write_status(self.status)

    def note(self, text: str) -> None:
        if text not in self.status.notes:
            self.status.notes.append(text)
        self.log(text)

    def log(self, text: str) -> None:
        line = f"{time.strftime('%Y-%m-%d %H:%M:%S')} {text.strip()}\n"
        with suppress(InputError), self._writing():
            mirror.append(self.run.log_path, line.encode(errors="replace"))

    def end(self, state: State, message: str = "") -> None:
        with self._lock, self._writing():
            if state == "stopped" and self.verdict:
                self.log(message := self.verdict)
            self.status.state, self.status.message, self.status.seconds_left = state, message, None
            self.run.stop_path.unlink(missing_ok=True)
            self.run.write_last_status(self.status)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """Once the folder has been moved or deleted, its path may lead to another run."""
        with writing_to(self.run.path):
            if not os.path.samestat(self._lock_file, self.run.lock_path.stat()):
                raise InputError(f"'{self.run.name}' was moved or deleted while it trained.")
            yield


def _status_in(change: Change) -> Status:
    try:
        return Status.model_validate_json(change.content or b"")
    except ValueError:
        raise TrainingError("a node sent a status that cannot be read.") from None
