"""Seeing jobs through: waiting for a turn, grouping, obeying a stop, and recording a failure."""

import gc
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from ..agents.startup import choose_engine, claim_one_device
from ..control import detach
from ..envs.errors import InputError, TrainingError
from ..gpus import Gpu, visible_gpus
from ..signals import noting_signals
from ..store.job import Job
from ..store.queue import Ticket
from ..store.run import Run
from ..store.runs import Runs
from ..store.status import Status
from .group import Group, Regroup, Stopped
from .journal import Journal
from .sharing import Call, deal, is_for_gpu, memory_of, sharing_a_call

Watcher = Callable[[Run, Status], None]
# TensorFlow keeps about 100 MB for each step that it has compiled, until the process ends.
GROUPS_PER_PROCESS = 8


def work(
    jobs: list[Job],
    watch: Watcher | None = None,
    queued_at: int | None = None,
    own_process: bool = False,
) -> bool:
    """Train the jobs, and return whether a signal such as Ctrl+C stopped them.

    Every outcome ends up in the run's status, or if that cannot be written in a TrainingError.
    With `queued_at`, wait until the machine has room, and leave to further workers what other GPUs
    can train, and the groups beyond GROUPS_PER_PROCESS. In its `own_process`, a worker chooses a
    GPU and hides the others.
    """
    journals = [Journal(job, watch) for job in jobs]
    try:
        with noting_signals() as signalled:
            groups: list[Group] = []
            parts, trained = sharing_a_call(journals), 0
            if queued_at and len(jobs) > 1:
                parts = _spread_over_gpus(parts, dict(zip(journals, jobs, strict=True)))
            while parts or groups:
                left = [job for job in jobs if not job.lock.closed]
                if queued_at and left and trained >= GROUPS_PER_PROCESS and not signalled.is_set():
                    detach(*left)
                    break
                if trained:
                    gc.collect()  # The last group's arrays.
                fresh = [Group(members, signalled) for members in parts]
                for waiting in fresh[1:]:
                    with _outcome_recorded(waiting):
                        waiting.announce("queued", "Waiting for the runs started with it.")
                group, *groups = fresh + groups
                group.behind, parts, trained = groups, [], trained + 1
                with _outcome_recorded(group):
                    try:
                        _train_in_turn(group, queued_at, own_process)
                    except Regroup as regroup:
                        parts = regroup.parts
        if unrecorded := [journal.unrecorded for journal in journals if journal.unrecorded]:
            raise TrainingError("\n".join(unrecorded))
        return signalled.is_set()
    finally:
        for job in jobs:
            job.lock.close()


def _spread_over_gpus(calls: list[Call], job_of: dict[Journal, Job]) -> list[Call]:
    """Start a worker for each further GPU that can be used, and return this one's calls."""
    if not (shares := deal(calls, visible_gpus())):
        return calls
    own, *others = shares
    for gpu in others:
        # The new worker inherits the claim.
        claim_one_device("gpu", gpu.name)
        detach(*(job_of[journal] for call in shares[gpu] for journal in call))
    claim_one_device("gpu", own.name)
    return shares[own]


def _train_in_turn(group: Group, queued_at: int | None, own_process: bool) -> None:
    if not group.live:
        return
    run, settings = group.live[0].run, group.plan.config.run
    folder = Runs.holding(run).private_folder()
    with closing(Ticket(folder, memory_of(group.live), queued_at)) as ticket:
        while queued_at and (ahead := ticket.waiting_for()):
            group.announce("queued", f"Waiting for room; workers ahead: {ahead}.")
            time.sleep(0.25)
        gpu = _take_gpu(group, ticket, can_wait=bool(queued_at)) if own_process else None
        if own_process:
            claim_one_device(settings.device, gpu.name if gpu else None)
        where = f" for GPU {gpu.index}" if gpu else ""
        group.announce("starting", f"Loading {settings.engine}{where}.")
        choose_engine(settings.engine)
        from .training import train  # Loads the engine.

        train(group)


def _take_gpu(group: Group, ticket: Ticket, can_wait: bool) -> Gpu | None:
    """None unless the group is to train on one."""
    while is_for_gpu(group.live) and (gpus := visible_gpus()):
        if gpu := ticket.take_gpu(gpus, can_wait):
            return gpu
        group.announce("queued", "Waiting for room on a GPU.")
        time.sleep(1)
    return None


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
