"""A group of ordinary runs under one name, as sweeps and reproductions make.

The runs are the only record of progress, so the same request always goes on where it stopped.
"""

from collections.abc import Iterable
from dataclasses import replace

from . import control
from .analysis.curves import Curves, run_curves
from .config import Choices, Config, format_value
from .plan import Plan
from .store.run import Run
from .store.runs import Runs
from .store.status import Status

# A run may go on with other values of these.
MACHINE_SETTINGS = ("run.engine", "run.device", "run.memory_gb")
_DEFAULTS = Config().as_choices()


def existing_run(runs: Runs, name: str) -> Run | None:
    return runs.find(name) if (runs.folder / name).exists() else None


def share_done(status: Status, episode_goal: int) -> float:
    episodes = min((seed.episodes for seed in status.seeds), default=0)
    by_episodes = episodes / episode_goal if episode_goal else 0.0
    by_steps = status.steps / max(status.total_steps, 1)
    return 1.0 if status.state == "finished" else min(max(by_steps, by_episodes), 1.0)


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


def job_for(runs: Runs, name: str, plan: Plan) -> control.Job:
    """Create the run, or ready it to go on."""
    if run := existing_run(runs, name):
        wanted = plan.config.as_choices()
        return control.resumed_job(run, {key: wanted[key] for key in MACHINE_SETTINGS})
    return control.new_job(runs, plan, name)


def stop_all(runs: Iterable[Run]) -> list[Run]:
    """Ask those that are training to save and end, and return them."""
    busy = [run for run in runs if run.is_busy]
    for run in busy:
        run.stop_path.touch()
    return busy


def member_curves(run: Run) -> Curves:
    """Named without the group."""
    return replace(run_curves(run), name=run.name.rpartition("/")[2])
