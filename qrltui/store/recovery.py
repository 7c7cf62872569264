"""Finding the point from which a run can go on, and bringing its folder back to that point."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..envs.errors import InputError
from ..plan import Plan
from ..text import counted
from .archives import WHOLE, Shape, check_arrays
from .checkpoints import Stored, checked_checkpoint, misfit
from .files import Arrays, check_plain, save_arrays, set_aside, under
from .formats import DamagedError, NewerFormatError
from .log_repair import LogRepair, plan_repair
from .logs import EPISODE_COLUMNS, Mark, metric_columns
from .run import SUBFOLDERS, Run
from .status import SCORE_WINDOW

_LOGS = ("episodes", "metrics")
_DAMAGED = "The latest checkpoint was damaged or missing"


@dataclass(frozen=True)
class ResumePoint:
    which: Stored
    arrays: Arrays
    logs: dict[str, LogRepair]
    cause: str = ""
    """Why this is not the latest checkpoint."""
    is_best_damaged: bool = False

    @property
    def notes(self) -> list[str]:
        step = int(self.arrays["step"][0])
        back = f"{self.cause}, so training went on from the one before, at step {step:,}."
        notes = [back] if self.cause else []
        for log in self.logs.values():
            name = log.path.name
            if log.lost:
                notes.append(f"{name} has lost {counted(log.lost, 'row')} up to step {step:,}.")
            elif log.is_altered:
                notes.append(f"{name} had been altered when training went on from step {step:,}.")
        best = f"The best checkpoint was damaged; a new one is kept from step {step:,} on."
        return notes + [best] * self.is_best_damaged

    def restore(self, run: Run) -> None:
        """Make this the latest checkpoint, with logs that fit it. Safe to cut short and repeat."""
        marks = {name: log.apply() for name, log in self.logs.items()}
        if self.cause or not all(log.is_intact for log in self.logs.values()):
            if self.cause == _DAMAGED:
                set_aside(run.checkpoint_path())
            save_arrays(run.checkpoint_path(), self.arrays | mark_arrays(marks), durable=True)
        if self.is_best_damaged:
            set_aside(run.checkpoint_path("best"))
            run.checkpoint_path("best").unlink()


def mark_arrays(marks: dict[str, Mark]) -> dict[str, int]:
    """For a checkpoint."""
    arrays: dict[str, int] = {}
    for name, (size, lines, checksum) in marks.items():
        key = f"journal/{name}"
        arrays |= {key: size, f"{key}_lines": lines, f"{key}_checksum": checksum}
    return arrays


def resume_point(run: Run, plan: Plan) -> ResumePoint | None:
    """None if the run has never saved. Changes nothing."""
    _check_contents(run)
    if not (run.has_checkpoint("latest") or run.has_checkpoint("previous")):
        return None
    is_best_damaged = run.has_checkpoint("best") and not _is_usable_best(run, plan)

    def at(which: Stored, cause: str = "") -> ResumePoint:
        arrays = _training_checkpoint(run, which, plan)
        return ResumePoint(which, arrays, _log_repairs(run, plan, arrays), cause, is_best_damaged)

    def earlier(cause: str) -> ResumePoint | None:
        try:
            return at("previous", cause)
        except NewerFormatError:
            raise
        except InputError:
            return None

    try:
        latest = at("latest")
    except NewerFormatError:
        raise
    except InputError:
        if point := earlier(_DAMAGED):
            return point
        raise
    # Training again from an earlier checkpoint writes the lost rows anew.
    if _lost(latest) and (point := earlier("A log ended before the latest checkpoint")):
        return point if _lost(point) < _lost(latest) else latest
    return latest


def clear_leftovers(run: Run) -> None:
    """Of a worker that was killed while it wrote."""
    for folder in (run.path, *map(run.subfolder, SUBFOLDERS)):
        for path in folder.glob(".*.partial"):
            path.unlink()


def _lost(point: ResumePoint) -> list[int]:
    """Empty if nothing is. Episodes count before metrics."""
    lost = [log.lost for log in point.logs.values()]
    return lost if any(lost) else []


def _check_contents(run: Run) -> None:
    """Nothing that a worker writes to may lead out of the folder."""
    files = run.episodes_path, run.metrics_path, run.log_path, run.views_path, run.search_path
    for path in (*files, run.stop_path, *_within_subfolders(run)):
        check_plain(path)


def _within_subfolders(run: Run) -> Iterator[Path]:
    """All but their real folders."""
    for name in SUBFOLDERS:
        for parent, folders, files in os.walk(run.subfolder(name)):
            yield from (Path(parent, file) for file in files)
            yield from filter(Path.is_symlink, (Path(parent, folder) for folder in folders))


def _is_usable_best(run: Run, plan: Plan) -> bool:
    try:
        best = checked_checkpoint(run, "best", plan)
        check_arrays(run.checkpoint_path("best"), best, {"score": (plan.config.run.seeds,)}, "f")
    except NewerFormatError:
        raise
    except InputError:
        return False
    return bool(best["seeds"].tolist() == plan.config.run.seed_list)


def _training_checkpoint(run: Run, which: Stored, plan: Plan) -> Arrays:
    """The trainer checks the shapes of its own state, which only it knows."""
    path, config = run.checkpoint_path(which), plan.config
    arrays, seeds = checked_checkpoint(run, which, plan), config.run.seeds
    if not under("training", arrays):
        raise InputError(f"'{run.name}' has weights but no training state. Clone it instead.")
    if arrays["seeds"].tolist() != config.run.seed_list:
        raise misfit(run)
    each = ("training/update", "training/episodes", "journal/scores/episodes")
    whole: dict[str, Shape] = dict.fromkeys(each, (seeds,))
    whole |= dict.fromkeys([*_marks_in(arrays), *(f"journal/{name}" for name in _LOGS)], ())
    check_arrays(path, arrays, whole, WHOLE)
    if min(arrays[name].min() for name in whole) < 0:
        raise DamagedError(path, "one of its counts is negative")
    optional = arrays.keys() & {"journal/lowest_return", "journal/lowest_kept_norm"}
    numbers: dict[str, Shape] = dict.fromkeys(["journal/seconds", *optional], ())
    numbers |= {"journal/kept_norms": (seeds,), "journal/scores/history": (None, 2)}
    check_arrays(path, arrays, numbers | {"journal/scores/recent": (seeds, SCORE_WINDOW)}, "f")
    if arrays["step"][0] != int(arrays["training/update"][0]) * config.steps_per_update:
        raise misfit(run)
    return arrays


def _marks_in(arrays: Arrays) -> set[str]:
    return mark_arrays(dict.fromkeys(_LOGS, Mark())).keys() & arrays.keys()


def _log_repairs(run: Run, plan: Plan, arrays: Arrays) -> dict[str, LogRepair]:
    kept = {key.removeprefix("journal/"): int(arrays[key]) for key in _marks_in(arrays)}
    # The first checkpoints of format 1 have only the logs' sizes.
    kept.setdefault("episodes_lines", 1 + int(arrays["journal/scores/episodes"].sum()))
    logs = (run.episodes_path, EPISODE_COLUMNS), (run.metrics_path, metric_columns(plan.config))
    step = int(arrays["step"][0])
    return {
        name: plan_repair(
            *log, step, kept[name], kept.get(f"{name}_lines"), kept.get(f"{name}_checksum")
        )
        for name, log in zip(_LOGS, logs, strict=True)
    }
