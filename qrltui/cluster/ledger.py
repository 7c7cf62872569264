"""The driver's side of one run: it holds the lock, and writes what a node reports."""

import time

from ..control import Job
from ..envs.errors import TrainingError
from ..plan import Plan
from ..store.run import STATUS
from ..store.status import State, Status
from . import mirror
from .mirror import Change


class Ledger:
    def __init__(self, job: Job, plan: Plan) -> None:
        self.run, self._lock, self.plan = job.run, job.lock, plan
        self.status = job.run.stored_status()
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
        mirror.apply(self.run.path, [change for change in changes if change.name != STATUS])
        for change in changes:
            if change.name == STATUS:
                try:
                    self.status = Status.model_validate_json(change.content or b"")
                except ValueError:
                    raise TrainingError("a node sent a status that cannot be read.") from None
        if self.status.is_active:
            self.run.write_status(self.status)

    def announce(self, state: State, message: str) -> None:
        if (state, message) != (self.status.state, self.status.message):
            self.status.state, self.status.message, self.status.seconds_left = state, message, None
            self.run.write_status(self.status)

    def note(self, text: str) -> None:
        self.status.notes.append(text)
        self.log(text)

    def log(self, text: str) -> None:
        line = f"{time.strftime('%Y-%m-%d %H:%M:%S')} {text.strip()}\n"
        mirror.append(self.run.log_path, line.encode())

    def end(self, state: State, message: str = "") -> None:
        with self._lock:
            if state == "stopped" and self.verdict:
                self.log(message := self.verdict)
            self.status.state, self.status.message, self.status.seconds_left = state, message, None
            self.run.stop_path.unlink(missing_ok=True)
            self.run.write_last_status(self.status)
