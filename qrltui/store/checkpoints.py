"""Loading a checkpoint that fits its run, or else the next best one."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..agents.settings import MOST_CUTOFF
from ..envs.errors import InputError
from ..plan import Plan
from .archives import WHOLE, Shape, check_arrays
from .files import Arrays, load_arrays, under
from .formats import DamagedError, NewerFormatError
from .run import CONFIG, Checkpoint, Run

Stored = Literal["latest", "previous", "best"]
_STAND_INS: dict[Checkpoint, tuple[Stored, ...]] = {
    "latest": ("previous", "best"),
    "best": ("latest", "previous"),
}


@dataclass(frozen=True)
class Saved:
    which: Stored
    arrays: Arrays
    fallback: str = ""
    """Why this is not the checkpoint that was asked for. To be shown with its results."""


def load_checkpoint(run: Run, wanted: Checkpoint = "latest", plan: Plan | None = None) -> Saved:
    """For playing, where any weights will do as long as they are named."""
    plan = plan or run.plan
    # A run may never have had a best checkpoint, but a latest one comes before the previous.
    if not run.has_checkpoint(wanted) and (wanted == "best" or not run.has_checkpoint("previous")):
        raise InputError(f"'{run.name}' has no {wanted} checkpoint: it is {run.status.state}.")
    problems = []
    for which in (wanted, *_STAND_INS[wanted]):
        try:
            arrays = checked_checkpoint(run, which, plan)
        except NewerFormatError:
            raise
        except InputError as error:
            problems.append(error)
            continue
        fallback = (
            f"The {wanted} checkpoint is damaged or missing, so this is the {which} one, "
            f"from step {arrays['step'].max():,}."
        )
        return Saved(which, arrays, fallback if problems else "")
    raise problems[0]


def checked_checkpoint(run: Run, which: Stored, plan: Plan) -> Arrays:
    path, blueprint = run.checkpoint_path(which), plan.blueprint
    arrays = load_arrays(path)
    check_arrays(path, arrays, {"seeds": (None,), "cutoff": ()}, WHOLE)
    seeds = len(arrays["seeds"])
    counts = arrays.keys() & {"diverged", "training/update", "training/episodes"} | {"step"}
    check_arrays(path, arrays, dict.fromkeys(counts, (seeds,)), WHOLE)
    if not (seeds and 0 <= arrays["cutoff"] <= MOST_CUTOFF and arrays["step"].min() >= 0):
        raise DamagedError(path, "its seeds, step or cutoff are out of range")
    shapes = {name: array.shape[1:] for name, array in under("weights", arrays).items()}
    if shapes != blueprint.weight_shapes:
        raise misfit(run)
    each: dict[str, Shape] = {f"weights/{name}": shape for name, shape in shapes.items()}
    for name in under("normalizer", arrays):
        each[f"normalizer/{name}"] = (plan.task.observation_size,)
    if plan.config.circuit.generates:
        team, made = (blueprint.actors,) * (blueprint.actors > 1), blueprint.policy.weight_shapes
        each |= {f"generated/{name}": (*team, *shape) for name, shape in made.items()}
    check_arrays(path, arrays, {name: (seeds, *shape) for name, shape in each.items()}, "f")
    return arrays


def misfit(run: Run) -> InputError:
    return InputError(
        f"the config of '{run.name}' no longer fits its checkpoint. Undo the edit, or train "
        f"a new run from {run.path / CONFIG}."
    )


def diverged_seeds(arrays: Arrays, plan: Plan) -> dict[int, int]:
    """The step at which each diverged. So has any whose weights are not finite."""
    seeds, steps = arrays["seeds"], arrays["step"].astype(np.int64)
    is_lost = np.zeros(len(seeds), bool)
    for weights in under("weights", arrays).values():
        is_lost |= ~np.isfinite(weights.reshape(len(seeds), -1)).all(axis=1)
    if (updates := arrays.get("diverged")) is not None:
        is_lost |= updates >= 0
        steps = np.where(
            updates >= 0, updates.astype(np.int64) * plan.config.steps_per_update, steps
        )
    return dict(zip(seeds[is_lost].tolist(), steps[is_lost].tolist(), strict=True))
