"""Seeing jobs through: waiting for a turn, grouping, obeying a stop, and recording a failure."""

import signal
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from ..agents.startup import choose_engine
from ..control import Job, detach
from ..envs.errors import InputError, TrainingError
from ..store.queue import Ticket
from ..store.run import Run
from ..store.runs import Runs
from ..store.status import Status
from .journal import Journal

Watcher = Callable[[Run, Status], None]
# TensorFlow keeps about 100 MB for each step that it has compiled, until the process ends.
GROUPS_PER_PROCESS = 8


class Stopped(Exception):
    """Every run of a group has been asked to stop."""


class Regroup(Exception):
    """The runs of a group have saved, and go on in the calls that `parts` lists."""

    def __init__(self, parts: list[list[Journal]]) -> None:
        self.parts = parts


class Group:
    """Runs that train in one compiled call. One may end while the others go on."""

    def __init__(self, journals: list[Journal], signalled: threading.Event) -> None:
        self.journals, self._signalled = journals, signalled
        self.plan = journals[0].plan
        self.behind: list[Group] = []
        """The groups that wait for this one."""

    @property
    def live(self) -> list[Journal]:
        return [journal for journal in self.journals if not journal.has_ended]

    def wants_stop(self, journal: Journal) -> bool:
        return self._signalled.is_set() or journal.run.stop_path.exists()

    def announce(self, state: str, message: str = "") -> None:
        """For the stages in which there is nothing new to save. Raises Stopped."""
        self.release_waiting()
        for journal in self.live:
            if self.wants_stop(journal):
                journal.end("stopped")
            else:
                journal.announce(state, message)
        if not self.live:
            raise Stopped

    def release_waiting(self) -> None:
        """A run that is asked to stop need not wait for its turn to do so."""
        for group in self.behind:
            for journal in filter(self.wants_stop, group.live):
                journal.end("stopped")


def work(jobs: list[Job], watch: Watcher | None = None, queued_at: int | None = None) -> bool:
    """Train the jobs, and return whether a signal such as Ctrl+C stopped them.

    Every outcome ends up in the run's status. With `queued_at`, wait until the machine has room,
    and leave the groups beyond GROUPS_PER_PROCESS to a fresh worker.
    """
    journals = [Journal(job, watch) for job in jobs]
    try:
        with _signals_stop() as signalled:
            groups: list[Group] = []
            parts, trained = _sharing_a_call(journals), 0
            while parts or groups:
                left = [job for job in jobs if not job.lock.closed]
                if queued_at and left and trained >= GROUPS_PER_PROCESS and not signalled.is_set():
                    detach(*left)
                    break
                fresh = [Group(members, signalled) for members in parts]
                for waiting in fresh[1:]:
                    with _outcome_recorded(waiting):
                        waiting.announce("queued", "Waiting for the runs started with it.")
                group, *groups = fresh + groups
                group.behind, parts, trained = groups, [], trained + 1
                with _outcome_recorded(group):
                    try:
                        _train_in_turn(group, queued_at)
                    except Regroup as regroup:
                        parts = regroup.parts
        return signalled.is_set()
    finally:
        for job in jobs:
            job.lock.close()


def _train_in_turn(group: Group, queued_at: int | None) -> None:
    if not group.live:
        return
    run, plan = group.live[0].run, group.plan
    folder = Runs(run.path.parents[run.name.count("/")]).private_folder()
    memory = plan.footprint(seeds=len(group.live) * plan.config.run.seeds).total_bytes
    with closing(Ticket(folder, memory, queued_at)) as ticket:
        while queued_at and (ahead := ticket.waiting_for()):
            group.announce("queued", f"Waiting for room; workers ahead: {ahead}.")
            time.sleep(0.25)
        group.announce("starting", f"Loading {plan.config.run.engine}.")
        choose_engine(plan.config.run.engine)
        from .training import train  # Loads the engine.

        train(group)


def _sharing_a_call(journals: list[Journal]) -> list[list[Journal]]:
    """Group the runs that differ only in plain numbers and are equally far, as memory allows."""
    groups: list[list[Journal]] = []
    open_groups: dict[str, list[Journal]] = {}
    for journal in journals:
        plan, config = journal.plan, journal.plan.config
        key = repr((plan.shape, journal.saved_position()))
        members = open_groups.get(key, [])
        together = plan.footprint(seeds=(len(members) + 1) * config.run.seeds)
        fits = together.total_bytes <= plan.memory_limit and together.rows == plan.footprint().rows
        # Each run on a device has its own count, budget and failures.
        if not (members and fits) or config.simulator.is_external:
            members = open_groups[key] = []
            groups.append(members)
        members.append(journal)
    return groups


@contextmanager
def _outcome_recorded(group: Group) -> Iterator[None]:
    try:
        yield
    except Stopped:
        pass
    except (InputError, TrainingError) as error:
        for journal in group.live:
            journal.end("failed", str(error))
    except Exception as error:
        cause = f"{type(error).__name__}: {error}".strip()
        for journal in group.live:
            journal.log(traceback.format_exc())
            journal.end("failed", f"{cause[:400]} (see worker.log)")


@contextmanager
def _signals_stop() -> Iterator[threading.Event]:
    """Ctrl+C, a kill or a lost terminal asks for a stop. A second Ctrl+C does not wait for it."""
    signalled = threading.Event()

    def on_signal(number: int, _: object) -> None:
        if signalled.is_set() and number == signal.SIGINT:
            raise KeyboardInterrupt
        signalled.set()

    is_main = threading.current_thread() is threading.main_thread()
    numbers = [signal.SIGINT, signal.SIGTERM] if is_main else []
    # Under nohup the hang-up is ignored, and must stay so.
    if is_main and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    earlier = {number: signal.signal(number, on_signal) for number in numbers}
    try:
        yield signalled
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
