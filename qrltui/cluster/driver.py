"""The loop that hands trials to Ray, mirrors them, and starts the lost ones again."""

import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import ray
from ray.exceptions import RayError, RayTaskError

from ..envs.errors import InputError, TrainingError
from ..plan import Plan
from ..store.job import Job
from . import mirror
from .fitness import Needs
from .ledger import Ledger
from .luggage import Luggage, luggage_for
from .node import News, Node
from .options import Executor
from .packing import pack

if TYPE_CHECKING:
    from .pruning import Pruner

More = Callable[[int], list[tuple[Job, Plan]] | None]
"""Given how many runs are under way, further ones; or None once there will be no more."""
_SECONDS_PER_LOOK, _SECONDS_PER_NODE_COUNT = 0.25, 2.0
# Counted since the trial last got any further.
_MOST_LOSSES = 3
# A pruned variant's seeds go on costing time in their call. Leaving it costs a compile.
_SECONDS_WORTH_A_COMPILE = 30


@dataclass
class Trial:
    """Runs that go to one process together."""

    members: list[Ledger]
    losses: int = 0
    steps_at_loss: int = 0
    is_regrouping: bool = False

    @property
    def live(self) -> list[Ledger]:
        return [member for member in self.members if not member.has_ended]


@dataclass
class Slot:
    """A process on a node. It has one question from us at a time."""

    actor: Any
    answer: Any = None
    host: str = ""
    """Empty until Ray has found room for it."""
    trial: Trial | None = None


class Driver:
    def __init__(
        self, executor: Executor, needs: Needs, mismatch: Callable[[], str] | None
    ) -> None:
        self._executor, self._needs, self._mismatch = executor, needs, mismatch
        self._ledgers: list[Ledger] = []
        self._waiting: deque[Trial] = deque()
        self._slots: list[Slot] = []
        self._capacity, self._failed_starts = needs.slots(), 0
        self.pruner: Pruner | None = None
        self.more: More | None = None

    def add(self, work: list[tuple[Job, Plan]]) -> None:
        if not work:
            return
        ledgers = {job.run.name: Ledger(job, plan) for job, plan in work}
        self._ledgers += ledgers.values()
        free = self._capacity - sum(bool(slot.trial) for slot in self._slots)
        for names in pack(
            {name: one.plan for name, one in ledgers.items()},
            {name: one.status.steps for name, one in ledgers.items()},
            max(free, 1),
            self._needs.room(),
            self._executor.variants_per_trial,
        ):
            self._queue(Trial([ledgers[name] for name in names]))

    def run(self, stopping: threading.Event, stop_path: Path | None = None) -> None:
        """Until every run has ended. `stopping`, or a file at `stop_path`, stops them all."""
        try:
            self._see_through(stopping, stop_path)
        except (InputError, TrainingError, OSError) as error:
            # A detached driver has no other way to say why.
            for one in [one for one in self._ledgers if not one.has_ended]:
                with _failing(one):
                    one.end("stopped", f"The Ray driver gave up: {error}")
            raise
        for slot in list(self._slots):
            self._retire(slot)

    def _see_through(self, stopping: threading.Event, stop_path: Path | None) -> None:
        next_look = next_count = 0.0
        while True:
            if time.monotonic() >= next_count:
                self._capacity = self._needs.slots()
                next_count = time.monotonic() + _SECONDS_PER_NODE_COUNT
            if time.monotonic() >= next_look:
                self._note_stops(stopping.is_set() or bool(stop_path and stop_path.exists()))
                next_look = time.monotonic() + _SECONDS_PER_LOOK
            self._ledgers = [one for one in self._ledgers if not one.has_ended]
            self._waiting = deque(trial for trial in self._waiting if trial.live)
            is_full = sum(bool(slot.trial) for slot in self._slots) >= max(self._capacity, 1)
            if self.more and not (self._waiting or is_full):
                if (work := self.more(len(self._ledgers))) is None:
                    self.more = None
                self.add(work or [])
            if not self._ledgers:
                return
            self._staff()
            self._listen()

    def _queue(self, trial: Trial, first: bool = False) -> None:
        for member in trial.live:
            with _failing(member):
                member.announce("queued", f"Waiting for {self._needs} on Ray.")
        (self._waiting.appendleft if first else self._waiting.append)(trial)

    def _note_stops(self, stops_all: bool) -> None:
        live = [one for one in self._ledgers if not one.has_ended]
        for one in live:
            one.was_stopped |= stops_all or one.run.stop_path.exists()
        if stops_all or (live and all(one.was_stopped for one in live)):
            self.more = None
        for trial in self._waiting:
            for member in trial.live:
                if member.wants_stop:
                    with _failing(member):
                        member.end("stopped")

    def _staff(self) -> None:
        """Give trials to idle processes, and ask Ray for as many more as can be used."""
        for slot in [slot for slot in self._slots if slot.host and not slot.trial]:
            if self._waiting:
                self._start(slot, self._waiting.popleft())
            elif not self.more:
                self._retire(slot)
        pending = [slot for slot in self._slots if not slot.host]
        # One more than fits tells an autoscaler that there is demand.
        room = self._capacity + bool(self._executor.address) - len(self._slots)
        for _ in range(min(len(self._waiting) - len(pending), room)):
            self._hire()
        for slot in pending[len(self._waiting) :]:
            self._retire(slot)

    def _hire(self) -> None:
        needs = self._needs
        actor: Any = (
            ray.remote(Node)
            .options(num_cpus=needs.cpus, num_gpus=needs.gpus, memory=needs.memory or None)
            .remote(needs.cpus, bool(needs.gpus), str(Path.cwd()))
        )
        self._slots.append(Slot(actor, actor.ready.remote(self._mismatch)))

    def _retire(self, slot: Slot) -> None:
        self._slots.remove(slot)
        if slot.host:
            with suppress(RayError):
                ray.get(slot.actor.close.remote(), timeout=5)
        ray.kill(slot.actor)

    def _start(self, slot: Slot, trial: Trial) -> None:
        folders, luggage = {}, Luggage()
        with _failing(*trial.live):
            if self._executor.address:
                luggage = luggage_for([member.plan.config for member in trial.live])
        for member in trial.live:
            with _failing(member):
                member.log(f"Training on {slot.host}, in a trial of {len(trial.live):,}.")
                member.announce("starting", "")
                folders[member.run.name] = mirror.whole_folder(member.run.path)
        if folders:
            trial.members, trial.is_regrouping = trial.live, False
            slot.trial, slot.answer = trial, slot.actor.start.remote(folders, luggage)

    def _listen(self) -> None:
        asked = {slot.answer: slot for slot in self._slots if slot.answer}
        if not asked:
            time.sleep(_SECONDS_PER_LOOK)
            return
        ray.wait([*asked], timeout=_SECONDS_PER_LOOK)
        for answer in ray.wait([*asked], num_returns=len(asked), timeout=0)[0]:
            slot = asked[answer]
            slot.answer = None
            try:
                said = ray.get(answer)
            except RayError as error:
                self._lose(slot, error)
                continue
            if slot.trial:
                self._hear(slot, slot.trial, said)
            else:
                slot.host, self._failed_starts = said, 0

    def _hear(self, slot: Slot, trial: Trial, news: News) -> None:
        changed = [member for member in trial.live if member.run.name in news.changes]
        for member in changed:
            with _failing(member):
                member.take(news.changes[member.run.name])
        if self.pruner:
            verdicts = self.pruner.judge({one.run: one.status for one in changed})
            for member in changed:
                member.verdict = member.verdict or verdicts.get(member.run.name, "")
        for member in trial.live:
            status = member.status
            goes_on = trial.is_regrouping and status.state == "stopped" and not member.wants_stop
            if not (status.is_active or goes_on):
                with _failing(member):
                    member.end(status.state, status.message)
        if not news.is_over:
            trial.is_regrouping |= _is_mostly_idle(trial)
            stops = [
                member.run.name
                for member in trial.members
                if member.wants_stop or member.has_ended or trial.is_regrouping
            ]
            slot.answer = slot.actor.news.remote(stops)
            return
        slot.trial = None
        if trial.is_regrouping and not news.problem:
            self._queue(trial, first=True)
        else:
            for member in trial.live:
                with _failing(member):
                    member.log(news.problem)
                    cause = news.problem.strip().rpartition("\n")[2]
                    member.end("failed", f"{cause[:400]} (see worker.log)")
        if news.is_spent or news.problem:
            self._retire(slot)

    def _lose(self, slot: Slot, error: RayError) -> None:
        self._slots.remove(slot)
        ray.kill(slot.actor)
        cause = str(error.cause if isinstance(error, RayTaskError) else error).strip()
        if not (trial := slot.trial):
            self._failed_starts += 1
            if isinstance(error, InputError) or self._failed_starts > _MOST_LOSSES + self._capacity:
                raise TrainingError(f"Ray cannot start a worker: {cause[-600:]}")
            return
        steps = sum(member.status.steps for member in trial.members)
        trial.losses = 1 if steps > trial.steps_at_loss else trial.losses + 1
        trial.steps_at_loss = max(steps, trial.steps_at_loss)
        for member in trial.live:
            with _failing(member):
                member.log(cause)
                if trial.losses >= _MOST_LOSSES and len(trial.members) == 1:
                    lost = f"Its process was lost {trial.losses} times without progress"
                    member.end("failed", f"{lost}, last on {slot.host} (see worker.log).")
                else:
                    member.note(
                        f"Its trial was lost on {slot.host}; it went on from its checkpoint."
                    )
        # Together they may be too much for the memory, or one of them may crash the rest.
        apart = [Trial([one], trial.losses - 1, one.status.steps) for one in trial.live]
        for again in apart if trial.losses >= _MOST_LOSSES else [trial]:
            self._queue(again, first=True)


def _is_mostly_idle(trial: Trial) -> bool:
    going = [member for member in trial.live if not member.wants_stop]
    seconds = max((member.status.seconds_left or 0 for member in going), default=0)
    return seconds * (1 - len(going) / len(trial.members)) > _SECONDS_WORTH_A_COMPILE and (
        len(going) <= len(trial.members) / 2
    )


@contextmanager
def _failing(*members: Ledger) -> Iterator[None]:
    """A folder that cannot be read or written ends its own run, and no other."""
    try:
        yield
    except (OSError, InputError, TrainingError) as error:
        # The driver's log lies on the same disk, which may be full.
        with suppress(OSError):
            print(f"Error: {error}", file=sys.stderr)
        for member in members:
            with suppress(OSError, InputError):
                if not member.has_ended:
                    member.end("failed", str(error))
