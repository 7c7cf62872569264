"""Turning one of the authors' experiment folders into an ordinary run."""

import math
import os
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..analysis.spreadsheet import read_text
from ..config import FORMAT, Choices, validate
from ..envs.errors import InputError
from ..machine import total_memory
from ..plan import Plan, make_plan
from ..store.files import Arrays, prefixed, save_arrays, typed_path
from ..store.logs import EPISODE_COLUMNS, LogWriter, metric_columns
from ..store.run import Run
from ..store.runs import Runs
from ..store.status import SCORE_WINDOW, SeedStatus, Status
from ..worker.scores import SPARKLINE_POINTS
from .their_config import read_choices
from .their_logs import read_progress
from .their_weights import find_checkpoints, read_weights

# In float64: as read, as stacked over seeds, and as saved.
_BYTES_FOR_A_WEIGHT = 24


@dataclass(frozen=True)
class _Seed:
    number: int
    log: Arrays | None
    weights: Arrays | None
    saved_step: int
    """The step at which the weights were saved, as far as the log tells."""
    notes: list[str]

    def mean_return(self, step: float = np.inf) -> float | None:
        returns = self.log["return"][self.log["step"] <= step] if self.log else np.empty(0)
        return float(returns[-SCORE_WINDOW:].mean()) if len(returns) else None


def import_experiment(folder: Path, runs: Runs, name: str | None = None) -> Run:
    """Seeds may lack a log or a checkpoint. Anything damaged is refused, and leaves no run."""
    folder = typed_path(folder)
    config_path = config_path_in(folder)
    name = folder.resolve().name if name is None else name
    runs.check_new_name(name)
    _check_contents(folder)
    choices = read_choices(config_path)
    plan, folders = _plan(choices, config_path), _seed_folders(folder)
    _check_size(plan, len(folders), config_path)
    found = [_read_seed(number, path, plan) for number, path in folders.items()]
    seeds = [seed for seed in found if seed.log or seed.weights]
    if not seeds:
        raise InputError(
            f"{folder / 'results'} holds no numbered folder with a progress.csv or a checkpoint, "
            "so there is nothing to import."
        )
    logs = [seed.log for seed in seeds if seed.log]
    steps = max((int(log["step"][-1]) for log in logs), default=0)
    choices |= {"run.seeds": len(seeds), "run.seed": seeds[0].number}
    plan = _plan(choices | ({"run.steps": steps, "run.episodes": 0} if steps else {}), config_path)
    with runs.creating(name, plan) as draft:
        _write_logs(draft, logs)
        if trained := [seed for seed in seeds if seed.weights]:
            save_arrays(draft.checkpoint_path(), _checkpoint(trained, plan), durable=True)
        notes = [f"Imported from {folder.resolve()}.", *(n for seed in found for n in seed.notes)]
        draft.write_status(_finished(draft.stored_status(), seeds, steps, notes))
    return runs.find(name)


def config_path_in(folder: Path) -> Path:
    if not os.path.isdir(folder):  # noqa: PTH112 (Path.is_dir raises if the name is too long.)
        raise InputError(f"{folder} is not a folder. Give the one that holds config.json.")
    if not (folder / "config.json").is_file():
        inner = min(folder.glob("*/config.json"), default=None)
        example = f", such as {inner.parent}" if inner else ""
        raise InputError(f"{folder / 'config.json'} is missing. Give one experiment{example}.")
    return folder / "config.json"


def _check_contents(folder: Path) -> None:
    """Whatever is read must be an ordinary file within the folder, and no link to elsewhere."""
    inside = folder.resolve()
    patterns = (
        "config.json",
        "results/*/progress.csv",
        "results/*/checkpoint/*",
        "results/*/checkpoint/*/*",
    )
    for path in (path for pattern in patterns for path in folder.glob(pattern)):
        if not Path(os.path.realpath(path)).is_relative_to(inside):
            raise InputError(f"{path} leads out of {folder}. Put a copy in place of the link.")
        if not (path.is_file() or path.is_dir()):
            raise InputError(f"{path} is not an ordinary file. Remove it.")


def _check_size(plan: Plan, seeds: int, config_path: Path) -> None:
    """Weights that have no checkpoint are made as zeros, so no file bounds their size."""
    count = seeds * sum(map(math.prod, plan.blueprint.weight_shapes.values()))
    if count * _BYTES_FOR_A_WEIGHT > total_memory():
        raise InputError(f"{config_path} describes {count:,} weights, more than fit in memory.")


def _plan(choices: Choices, config_path: Path) -> Plan:
    """Nothing will train, so the plan need not fit this machine's memory."""
    try:
        plan = make_plan(choices | {"run.memory_gb": 1e9})
    except InputError as error:
        raise InputError(f"{config_path} does not describe an agent: {error}") from None
    return Plan.of(validate(plan.config.as_choices() | {"run.memory_gb": 0.0}), plan.task)


def _seed_folders(folder: Path) -> dict[int, Path]:
    found: dict[int, Path] = {}
    for path in sorted(folder.glob("results/*/")):
        is_seed = re.fullmatch("[0-9]{1,9}", path.name)
        if is_seed and found.setdefault(int(path.name), path) != path:
            raise InputError(f"{path} and {found[int(path.name)]} are one seed. Rename one.")
    return dict(sorted(found.items()))


def _read_seed(number: int, folder: Path, plan: Plan) -> _Seed:
    log = read_progress(folder / "progress.csv", number)
    checkpoints = find_checkpoints(folder / "checkpoint")
    parts = {"encoder", "decoder", "policy"} if plan.blueprint.has_autoencoder else {"policy"}
    missing = sorted(parts - checkpoints.keys())
    notes = [] if log else [f"Seed {number} has no logged episodes."]
    if missing == ["decoder"]:
        notes.append(f"Seed {number} has no decoder: it can act, but not reconstruct.")
    elif missing:
        what = f"{' or '.join(missing)} checkpoint" if checkpoints else "checkpoint"
        notes.append(f"Seed {number} has no {what}, so it cannot be evaluated or replayed.")
        return _Seed(number, log, None, 0, notes)
    step = _saved_step(folder / "checkpoint" / "info.txt", log) if log else 0
    return _Seed(number, log, read_weights(checkpoints, plan.blueprint), step, notes)


def _saved_step(info_path: Path, log: Arrays) -> int:
    """info.txt reads {'episode': 6800}."""
    episode = re.search("[0-9]{1,12}", read_text(info_path)) if info_path.exists() else None
    return int(log["step"].take(int(episode[0]), mode="clip") if episode else log["step"][-1])


def _write_logs(run: Run, logs: list[Arrays]) -> None:
    LogWriter(run.metrics_path, metric_columns(run.config))
    writer = LogWriter(run.episodes_path, EPISODE_COLUMNS)
    if logs:
        joined = {name: np.concatenate([log[name] for log in logs]) for name in EPISODE_COLUMNS}
        order = np.argsort(joined["step"], kind="stable")
        writer.append({name: column[order] for name, column in joined.items()})


def _checkpoint(seeds: list[_Seed], plan: Plan) -> Arrays:
    """With no training state, it can be evaluated and replayed but not resumed."""
    each = [seed.weights for seed in seeds if seed.weights]
    weights = {name: np.stack([own[name] for own in each]) for name in each[0]}
    shape = (len(seeds), plan.task.observation_size)
    return {
        "format": np.array(FORMAT),
        "seeds": np.array([seed.number for seed in seeds]),
        "step": np.array([seed.saved_step for seed in seeds]),
        "cutoff": np.array(plan.config.circuit.cutoff),
        **prefixed("weights", weights),
        **prefixed("normalizer", {"offset": np.zeros(shape), "scale": np.ones(shape)}),
    }


def _finished(status: Status, seeds: list[_Seed], steps: int, notes: list[str]) -> Status:
    def mean_return(step: float) -> float | None:
        means = [mean for seed in seeds if (mean := seed.mean_return(step)) is not None]
        return float(np.mean(means)) if means else None

    status.state, status.notes = "finished", notes
    status.steps = status.total_steps = steps
    status.seeds = [
        SeedStatus(
            seed=seed.number,
            episodes=len(seed.log["return"]) if seed.log else 0,
            mean_return=seed.mean_return(),
        )
        for seed in seeds
    ]
    means = map(mean_return, np.linspace(0, steps, SPARKLINE_POINTS + 1)[1:])
    status.sparkline = [mean for mean in means if mean is not None]
    status.mean_return = mean_return(steps)
    status.seconds = max((float(seed.log["seconds"][-1]) for seed in seeds if seed.log), default=0)
    return status
