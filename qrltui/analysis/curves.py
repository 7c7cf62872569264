"""Learning curves from runs and from CSV files."""

import os
import re
from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..envs.catalogue import CARTPOLES, MAZES
from ..envs.errors import InputError
from ..store.files import typed_path
from ..store.run import Run
from ..store.runs import Runs
from ..text import counted
from .measures import SeedCurve
from .spreadsheet import parse_sheet, read_text

CSV_COLUMNS = {
    "return": ("return", "returns", "episode_return", "episodic_return", "score", "reward", "r"),
    "seed": ("seed", "run", "trial"),
    "episode": ("episode",),
    "length": ("length", "episode_length", "eplen", "l"),
    "step": ("step", "global_step"),
}
# The paper's floors.
_FLOORS = dict.fromkeys(CARTPOLES, 0.0) | dict.fromkeys(MAZES, -10.0)
# The other settings of an environment make the task.
_NOT_THE_TASK = {"id", "module_folder", "normalize", "standardize", "divide_by"}
# How a status's note begins when the run was resumed under other noise or on another simulator.
_CHANGED = "From step"
_PICKED_SEEDS = re.compile(r"(.+):(\d{1,20}(?:-\d{1,20})?(?:, *\d{1,20}(?:-\d{1,20})?)*)")


@dataclass(frozen=True)
class Curves:
    """The seeds of one run or file. A file has no `env`, `floor` or `optimum`."""

    name: str
    seeds: tuple[SeedCurve, ...]
    env: str = ""
    floor: float | None = None
    optimum: float | None = None
    warning: str = ""
    """The mark on a run's results; see `Status.warning`."""
    notes: tuple[str, ...] = ()
    """What bears on this run's results, such as seeds that were left out."""
    problem: str = ""
    """Why a run may have too few episodes to compare. It is then left out, and the rest go on."""
    task: dict[str, Any] = field(default_factory=dict)
    """The environment's settings, as far as they change what is to be learnt."""
    parameters: int | None = None

    def keeping(self, seeds: Sequence[SeedCurve], note: str) -> "Curves":
        return replace(self, seeds=tuple(seeds), notes=(*self.notes, note))


def run_curves(run: Run) -> Curves:
    """A seed that has finished no episode has an empty curve.

    With `run.episodes`, seeds play on until the last has that many; the surplus is left out.
    After a search the curve is the winner's, since the candidates are discarded.
    """
    plan, status = run.plan, run.status
    log = run.episode_log("seed", "step", "return").read_new()[1]
    rows_of = {seed.seed: np.empty(0, int) for seed in status.seeds} | _rows_by_seed(log["seed"])
    search = plan.config.search_total
    is_all_search = search >= plan.total_updates * plan.config.steps_per_update
    start, seeds = 0 if is_all_search else search, []
    for number, rows in sorted(rows_of.items()):
        searched = int(np.sum(log["step"][rows] <= start)) if start else 0
        own = rows[searched:][: plan.config.run.episodes or None]
        seeds.append(SeedCurve(number, log["return"][own], log["step"][own], None, searched, start))
    if status.diverged and len(log["return"]):
        lowest = float(log["return"].min())
        seeds = _counting_diverged(seeds, status.diverged, lowest, plan.config.run.episodes)
    notes = [] if status.state == "finished" else [f"It is {status.state}, not finished."]
    notes += [note for note in status.notes if note.startswith(_CHANGED)]
    if is_all_search:
        notes.append("It is all search: the returns are the candidates', and no winner trained.")
    elif search:
        notes.append(
            f"Its first {search:,} steps are a search, which counts only in times to the threshold."
        )
    problem = status.message if status.state in ("failed", "damaged") else ""
    lacking = sum(seed.episodes for seed in status.seeds) - len(log["seed"])
    if lacking > 0 and not status.is_active:
        problem = f"Its episodes.csv lacks {counted(lacking, 'episode')} that it played."
        notes.append(problem)
    env = plan.config.env
    return Curves(
        run.name,
        tuple(seeds),
        env.id,
        _FLOORS.get(env.id),
        plan.task.best_return,
        status.warning,
        tuple(notes),
        problem,
        env.model_dump(mode="json", exclude=_NOT_THE_TASK),
        plan.blueprint.agent_parameters,
    )


def readable_curves(run: Run) -> Curves:
    """A run that cannot be read has no seeds, and the cause as its `problem`."""
    try:
        return run_curves(run)
    except InputError as error:
        return Curves(run.name, (), problem=str(error))


def _counting_diverged(
    seeds: list[SeedCurve], diverged: Container[int], lowest: float, goal: int
) -> list[SeedCurve]:
    """Each diverged seed scores `lowest` until the others end, unless it had met its `goal`."""
    end = max(seed.steps.max(initial=0) for seed in seeds if seed.steps is not None)

    def counting(seed: SeedCurve) -> SeedCurve:
        if seed.seed not in diverged or 0 < goal == len(seed.returns):
            return seed
        assert seed.steps is not None
        steps = np.append(seed.steps, max(end, seed.steps.max(initial=seed.search_steps) + 1))
        returns = np.append(seed.returns, lowest)
        return replace(seed, returns=returns, steps=steps, played=len(seed.returns))

    return list(map(counting, seeds))


def csv_curves(path: Path) -> Curves:
    """Needs a return column. Without an episode or a step column, rows count in file order."""
    sheet = parse_sheet(path, read_text(path), CSV_COLUMNS)
    returns = sheet.numbers("return")
    if not len(returns):
        raise InputError(f"{path} has a header but no episodes.")
    filled = [name for name, cells in sheet.cells.items() if name != "return" and any(cells)]
    whole = {name: sheet.whole_numbers(name) for name in filled}
    seed_of_row = whole.get("seed", np.zeros(len(returns), int))
    position = whole.get("episode", whole.get("step", np.arange(len(returns))))
    seeds, notes = [], set() if "seed" in whole else {"It has no seed column: read as one seed."}
    for number, rows in _rows_by_seed(seed_of_row).items():
        rows = rows[np.argsort(position[rows], kind="stable")]
        gaps = np.diff(position[rows]) if "episode" in whole else np.ones(1)
        for row in rows[1:][np.flatnonzero(gaps == 0)[:1]]:
            raise InputError(
                f"{path}, line {sheet.lines[row]}: episode {position[row]} of seed {number} "
                "appears twice. Remove one, or tell the seeds apart in a 'seed' column."
            )
        if (gaps > 1).any():
            notes.add("Its episode numbers have gaps: each row counts as one episode.")
        steps = np.cumsum(whole["length"][rows]) if "length" in whole else None
        steps = whole["step"][rows] if "step" in whole else steps
        seeds.append(SeedCurve(number, returns[rows], steps))
    name = re.sub(r"(\.(csv|tsv|txt))?(\.gz)?$", "", path.name, flags=re.IGNORECASE)
    return Curves(name, tuple(seeds), notes=tuple(sorted(notes)))


def _rows_by_seed(seed_of_row: np.ndarray) -> dict[int, np.ndarray]:
    """One sort, since a search for each seed is slow with thousands of them."""
    order = np.argsort(seed_of_row, kind="stable")
    numbers, starts = np.unique(seed_of_row[order], return_index=True)
    return dict(zip(map(int, numbers), np.split(order, starts)[1:], strict=True))


def load_curves(references: Sequence[str], runs: Runs) -> list[Curves]:
    """Each reference is a run, a group of runs or a CSV file; REFERENCE:0,1,4-7 picks seeds."""
    loaded = [(typed, curves) for typed in references for curves in _load(typed, runs)]
    if loaded and not any(curves.seeds for _, curves in loaded) and loaded[0][1].problem:
        raise InputError(loaded[0][1].problem)
    uses = Counter(curves.name for _, curves in loaded)
    return [one if uses[one.name] == 1 else replace(one, name=typed) for typed, one in loaded]


def _load(reference: str, runs: Runs) -> list[Curves]:
    path = typed_path(reference)
    if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises if the name is too long.)
        return [csv_curves(path)]
    try:
        return list(map(readable_curves, runs.find_all(reference)))
    except InputError:
        if picked := _PICKED_SEEDS.fullmatch(reference):
            return [_pick(curves, picked[2]) for curves in _load(picked[1], runs)]
        if path.suffix.lower() in (".csv", ".gz"):
            raise InputError(f"there is no file {path}. Check its path.") from None
        raise


def _pick(curves: Curves, picks: str) -> Curves:
    if curves.problem and not curves.seeds:
        return curves
    present = [seed.seed for seed in curves.seeds]
    spans = [[int(end) for end in pick.split("-")] for pick in picks.split(",")]
    if missing := [end for span in spans for end in span if end not in present]:
        raise InputError(
            f"'{curves.name}' has no seed {missing[0]}. Pick from {list_seeds(curves.seeds)}."
        )
    kept = [seed for seed in curves.seeds if any(min(s) <= seed.seed <= max(s) for s in spans)]
    if len(kept) == len(present):
        return curves
    return curves.keeping(
        kept, f"Only the picked seeds count: {list_seeds(kept)} of {len(present)}."
    )


def list_seeds(seeds: Sequence[SeedCurve], most: int = 12) -> str:
    numbers = ", ".join(str(seed.seed) for seed in seeds[:most])
    return numbers if len(seeds) <= most else f"{numbers} and {len(seeds) - most} more"
