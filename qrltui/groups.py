"""A group of ordinary runs under one name, as sweeps and reproductions make.

The runs are the only record of progress, so the same request always goes on where it stopped.
"""

import os
import resource
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from . import control
from .analysis.curves import Curves, readable_curves, run_curves
from .config import Choices, Config, format_value
from .envs.errors import InputError
from .plan import Plan
from .store.job import Job
from .store.run import Run
from .store.runs import Runs
from .store.status import Status

# A run may go on with other values of these.
MACHINE_SETTINGS = ("run.engine", "run.device", "run.memory_gb")
# How the message of a run that ASHA has stopped begins. Resuming the run clears it.
PRUNED = "Pruned:"
_DEFAULTS = Config().as_choices()
# For what the engine and the logs open, beside one lock for each job.
_SPARE_FILES = 256


def existing_run(runs: Runs, name: str) -> Run | None:
    """Whatever has the name counts, so that a folder which has lost its files shows as damaged."""
    path = Path(os.path.normpath(runs.folder / name))
    if runs.folder in path.parents and os.path.lexists(path):
        return Run(path, path.relative_to(runs.folder).as_posix())
    return None


def member_state(status: Status) -> str:
    is_pruned = status.state == "stopped" and status.message.startswith(PRUNED)
    return "pruned" if is_pruned else status.state


def resumable_plan(run: Run, settings: Choices) -> Plan | str:
    """The plan to go on by, with the machine settings of `settings`; or why this run cannot.

    A refusal that names a setting is raised, because it would hold for the whole group.
    """
    try:
        changes = {key: settings[key] for key in MACHINE_SETTINGS if key in settings}
        return control.resumed_plan(run, changes)
    except InputError as error:
        if error.key:
            raise
        return f"'{run.name}' is left out: {error}"


def share_done(status: Status, episode_goal: int) -> float:
    """Also for a status that was stored without its `episode_share`."""
    if episode_goal and status.episode_share is None:
        fewest = min((one.episodes for one in status.seeds if one.diverged_at is None), default=0)
        status = status.model_copy(update={"episode_share": min(fewest / episode_goal, 1.0)})
    return status.share_done


def first_difference(stored: Choices, wanted: Choices) -> str | None:
    """As in "circuit.layers = 3, not 4". Machine settings do not count.

    A setting that did not exist when one of them was stored stands at its default there.
    """
    stored, wanted = _DEFAULTS | stored, _DEFAULTS | wanted
    for key in wanted | stored:
        if key not in MACHINE_SETTINGS and stored.get(key) != wanted.get(key):
            had, asked = (format_value(choices.get(key, "unset")) for choices in (stored, wanted))
            return f"{key} = {had}, not {asked}"
    return None


def job_for(runs: Runs, name: str, plan: Plan) -> Job:
    """Create the run, or ready it to go on."""
    if run := existing_run(runs, name):
        wanted = plan.config.as_choices()
        return control.resumed_job(run, {key: wanted[key] for key in MACHINE_SETTINGS})
    return control.new_job(runs, plan, name)


def jobs_for(runs: Runs, plans: dict[str, Plan]) -> list[Job]:
    """One for each name, or else none is left locked."""
    allow_open_files(len(plans))
    with ExitStack() as locks:
        jobs = []
        for name, plan in plans.items():
            jobs.append(job_for(runs, name, plan))
            locks.enter_context(jobs[-1].lock)
        locks.pop_all()
    return jobs


def allow_open_files(jobs: int) -> None:
    """Shells often allow only 256 or 1,024. A detached worker inherits the higher limit."""
    needed = jobs + _SPARE_FILES
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    try:
        if 0 <= allowed < needed:
            resource.setrlimit(resource.RLIMIT_NOFILE, (needed, most))
    except (ValueError, OSError):
        raise InputError(
            f"the sweep needs {needed:,} open files, and this system allows {most:,}. "
            "Use fewer variants, or have the limit (ulimit -Hn) raised."
        ) from None


def stop_all(runs: Iterable[Run]) -> list[Run]:
    """Ask those that are training to save and end, and return them."""
    busy = [run for run in runs if run.is_busy]
    for run in busy:
        try:
            control.request_stop(run)
        except InputError:
            # One that has ended meanwhile needs no asking.
            if run.is_busy:
                raise
    return busy


def stop_and_wait(runs: Iterable[Run]) -> list[Run]:
    """The same, once they have saved."""
    stopped = stop_all(runs)
    for run in stopped:
        control.wait_until_idle(run)
    return stopped


def member_curves(run: Run, or_problem: bool = False) -> Curves:
    """Named without the group."""
    curves = readable_curves(run) if or_problem else run_curves(run)
    return replace(curves, name=run.name.rpartition("/")[2])
