"""The driver. It reads a Request, and answers with a line: a refusal, or "" once training is on."""

import json
import os
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING

from .. import groups
from ..config import validate
from ..envs.errors import InputError, TrainingError
from ..plan import Plan
from ..signals import noting_signals
from ..store.job import Job
from ..store.runs import Runs
from ..sweeps.record import Record
from ..sweeps.sweep import Sweep
from .instance import connected
from .launch import Request

if TYPE_CHECKING:
    from .driver import More


def drive(request: Request, answer: Callable[[str], None]) -> None:
    runs, executor = Runs(request.runs_dir), request.executor
    plans = {name: Plan.of(validate(own), task) for name, (own, task) in request.plans.items()}
    sweep = Sweep(request.sweep, runs, Record(**request.record)) if request.sweep else None
    samples = [*plans.values()]
    if sweep and not samples:
        samples = [sweep.plan_for(sweep.variants[0].values, request.machine)]
    gpus = max(executor.gpus_for(plan.config.run.device) for plan in samples)
    with connected(executor.address, bool(gpus)), ExitStack() as held:
        # These import Ray, which had to wait for its variables.
        from .driver import Driver
        from .fitness import check_nodes, needs_of, version_check

        needs = needs_of(samples, executor.cpus_per_trial, gpus)
        mismatch = None
        if executor.address:
            mismatch = version_check({plan.config.run.engine for plan in samples})
            check_nodes(needs, samples, mismatch)
        # After Ray's start, which sets a handler of its own.
        stopping = held.enter_context(noting_signals())
        if request.is_attached:
            threading.Thread(target=_stop_when_alone, args=(stopping,), daemon=True).start()
        driver = Driver(executor, needs, mismatch)
        if sweep:
            held.enter_context(sweep.driving())
            sweep = sweep.refreshed()
        if sweep and sweep.record.tuning.prunes:
            from .pruning import Pruner

            driver.pruner = Pruner(sweep.record.tuning, sweep.started)
        driver.add(_accept(runs, plans))
        if sweep and sweep.unproposed:
            driver.more = _proposals(sweep, request)
            driver.add([] if plans else driver.more(0) or [])
        answer("")
        driver.run(stopping, sweep.stop_path if sweep else None)


def _accept(runs: Runs, plans: dict[str, Plan]) -> list[tuple[Job, Plan]]:
    return list(zip(groups.jobs_for(runs, plans), plans.values(), strict=True))


def _proposals(sweep: Sweep, request: Request) -> "More":
    from .proposing import Proposer

    proposer = Proposer(sweep, request.machine)
    at_once = sweep.record.tuning.under_way(sweep.size)

    def more(under_way: int) -> list[tuple[Job, Plan]] | None:
        if not proposer.sweep.unproposed:
            return None
        return _accept(sweep.runs, proposer.propose(at_once - under_way))

    return more


def _stop_when_alone(stopping: threading.Event) -> None:
    os.read(sys.stdin.fileno(), 1)
    stopping.set()


def main() -> int:
    # All else that is printed, here or by Ray's processes, goes to the log.
    answers = os.dup(1)
    os.dup2(2, 1)

    def answer(text: str) -> None:
        with suppress(BrokenPipeError):
            os.write(answers, json.dumps(text).encode() + b"\n")

    try:
        drive(Request.model_validate_json(sys.stdin.buffer.readline()), answer)
    except (InputError, TrainingError, OSError) as error:
        # First, because the log may be on a full disk.
        answer(str(error))
        print(f"Error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
