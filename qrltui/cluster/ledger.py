"""The driver's side of one run: it holds the lock, and writes what a node reports."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..envs.errors import InputError, TrainingError
from ..plan import Plan
from ..store.files import writing_to
from ..store.job import Job
from ..store.run import STATUS
from ..store.status import State, Status
from . import mirror
from .mirror import Change


class Ledger:
    def __init__(self, job: Job, plan: Plan) -> None:
        self.run, self.log, self._job, self.plan = job.run, job.log, job, plan
        self.status = job.run.stored_status()
        self.verdict = ""
        """Why ASHA stops it, if it does."""
        self.was_stopped = False
        """By the user."""

    @property
    def has_ended(self) -> bool:
        return self._job.lock.closed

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
        self.status.add_notes(text)
        self.log(text)

    def end(self, state: State, message: str = "") -> None:
        with self._job.lock, self._writing():
            if state == "stopped" and self.verdict:
                self.log(message := self.verdict)
            self.status.state, self.status.message, self.status.seconds_left = state, message, None
            self._job.write_end(self.status)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        if not self._job.is_in_place:
            raise InputError(self._job.why_lost)
        with writing_to(self.run.path):
            yield


def _status_in(change: Change) -> Status:
    try:
        return Status.model_validate_json(change.content or b"")
    except ValueError:
        raise TrainingError("a node sent a status that cannot be read.") from None
