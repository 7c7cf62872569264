"""Checking our simulators against PennyLane or Piquasso, on what a saved agent meets."""

from pathlib import Path
from typing import Any

import numpy as np

from .agent import Agent
from .agents.devices.settings import PENNYLANE, PIQUASSO
from .conditions import EXACT
from .envs.errors import whole_number
from .store.files import Arrays
from .store.run import Checkpoint, Run
from .store.runs import Runs

TOLERANCE = 1e-3


def verify(
    run: str | Path | Run,
    checkpoint: Checkpoint = "latest",
    *,
    observations: int = 16,
    seeds: int = 8,
    runs_dir: str | Path | None = None,
    engine: str | None = None,
    device: str | None = None,
) -> dict[str, Any]:
    """Run a saved agent through our simulator and through PennyLane or Piquasso, both exactly.

    Up to `seeds` of the run's seeds are each checked on up to `observations` that they visit.
    "errors" has the largest difference in each of the agent's results, "max_error" the largest of
    those, and "agrees" says whether that is under "tolerance". "cutoff_shift" is apart from this:
    the most that a photonic agent's results move at "higher_cutoff". Otherwise it is None.
    """
    whole_number(observations, 1, 10**4, "observations")
    whole_number(seeds, 1, 2**16, "seeds")
    found = Runs(runs_dir).find(run)
    agent = Agent(found, checkpoint, engine, device, conditions=EXACT)
    plan, is_photonic = agent.plan, agent.plan.blueprint.is_photonic
    cutoff = plan.config.circuit.cutoff
    report: dict[str, Any] = {
        "name": found.name,
        "checkpoint": agent.checkpoint,
        "reference": None,
        "agrees": True,
        "tolerance": TOLERANCE,
        "max_error": 0.0,
        "errors": {},
        "cutoff": cutoff if is_photonic else None,
        "higher_cutoff": None,
        "cutoff_shift": None,
        "shifts": {},
        "total_seeds": len(agent.seeds),
        "seeds": [],
    }
    if not plan.blueprint.circuit:
        return report

    rows = _spread(len(agent.seeds), seeds)
    reference = PIQUASSO if is_photonic else f"{PENNYLANE}default.qubit"
    own = agent.player({}, cutoff, rows)
    inputs, counts = _sampled(own.visited(), observations)
    ours = own.answers(inputs)
    theirs = agent.player({"simulator.name": reference}, cutoff, rows).answers(inputs)
    errors = _differences(ours, theirs)
    # The lower the kept norm that is claimed, the larger the step.
    higher = plan.higher_cutoff(cutoff, 0.0, len(rows)) if is_photonic else None
    shifts: Arrays = {}
    if higher:
        shifts = _differences(ours, agent.player({}, higher, rows).answers(inputs))
        del shifts["kept_norm"]
    for index, row in enumerate(rows):
        about = {"seed": agent.seeds[row], "observations": counts[index]}
        report["seeds"].append(about | _largest(errors, shifts, index))
    report |= _largest(errors, shifts, slice(None))
    agrees = report["max_error"] < TOLERANCE
    return report | {"reference": reference, "agrees": agrees, "higher_cutoff": higher}


def _spread(count: int, most: int) -> np.ndarray:
    """Up to `most` numbers below `count`, evenly spaced."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def _sampled(visited: list[np.ndarray], most: int) -> tuple[np.ndarray, list[int]]:
    """(S, size, B) from each seed's (n, size), and how many of each seed's B are distinct."""
    picked = []
    for own in visited:
        distinct = own[np.sort(np.unique(own, axis=0, return_index=True)[1])]
        picked.append(distinct[_spread(len(distinct), most)])
    counts = list(map(len, picked))
    return np.stack([np.resize(own, (max(counts), own.shape[1])).T for own in picked]), counts


def _differences(ours: Arrays, theirs: Arrays) -> Arrays:
    """Each seed's largest. Where a result is larger than 1, as values are, relative to its largest.

    A result that is not finite is off by 1.
    """
    found = {}
    for name, own in ours.items():
        size = np.maximum(np.abs(own).max(axis=(1, 2)), 1)
        found[name] = np.abs(own - theirs[name]).max(axis=(1, 2)) / size
    return {name: np.nan_to_num(each, nan=1.0, posinf=1.0) for name, each in found.items()}


def _largest(errors: Arrays, shifts: Arrays, seeds: int | slice) -> dict[str, Any]:
    own_errors, own_shifts = (
        {name: float(f"{each[seeds].max():.3g}") for name, each in group.items()}
        for group in (errors, shifts)
    )
    return {
        "max_error": max(own_errors.values()),
        "errors": own_errors,
        "cutoff_shift": max(own_shifts.values(), default=None),
        "shifts": own_shifts,
    }
