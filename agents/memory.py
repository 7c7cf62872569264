"""How much memory training takes, and how to split a batch so that it fits."""

from dataclasses import dataclass

import numpy as np

from .blueprint import Blueprint
from .circuits.cost import gradient_bytes

ENGINE_BYTES = 1_100_000_000
# A trained maze agent visits about this many states, so one pass usually covers them.
TABLE_ROWS = 8
# Copies of an observation that networks hold for the backward pass: patches, activations.
_COPIES = {"image": 60, "numbers": 6, "category": 6}


@dataclass(frozen=True)
class Footprint:
    rows: int
    """Observations of each seed that go through the model in one pass."""
    total_bytes: int


def footprint(
    blueprint: Blueprint, seeds: int, cutoff: int, dtype: str, limit: int, on_gpu: bool = False
) -> Footprint:
    """The largest pass that fits in `limit` bytes, or else the smallest pass there is."""
    settings, task = blueprint.settings, blueprint.task
    rows = min(settings.learner.minibatch, settings.steps_per_update)
    if task.stepping == "table":
        # On a GPU a pass costs about the same whatever its size.
        rows = min(rows, task.num_states) if on_gpu else TABLE_ROWS
    while True:
        total = _total_bytes(blueprint, seeds, cutoff, np.dtype(dtype).itemsize, rows)
        if total <= limit or rows == 1:
            return Footprint(rows, total)
        rows = (rows + 1) // 2


def _total_bytes(blueprint: Blueprint, seeds: int, cutoff: int, itemsize: int, rows: int) -> int:
    settings, task = blueprint.settings, blueprint.task
    is_table = task.stepping == "table"
    # Weights, gradients and Adam's moments, old and new.
    weights = 10 * sum(blueprint.parameters.values())
    rollout = settings.steps_per_update * (32 + (0 if is_table else 6 * task.observation_size))
    activations = rows * sum(_COPIES[part.kind] * part.size for part in task.parts)
    table = 3 * task.num_states * task.observation_size
    total = ENGINE_BYTES + itemsize * (seeds * (weights + rollout + activations) + table)
    if circuit := blueprint.circuit:
        total += gradient_bytes(circuit, cutoff, rows, seeds, itemsize)
        if not is_table and settings.learner.num_envs > rows:
            # Acting takes every environment at once, but keeps no states for a gradient.
            acting = gradient_bytes(circuit, cutoff, settings.learner.num_envs, seeds, itemsize)
            total += acting // (len(circuit.gates) if circuit.is_photonic else 2)
    return total
