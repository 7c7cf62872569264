"""How much memory training takes, and how to split a batch so that it fits."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from .blueprint import Blueprint
from .cells import GATES
from .circuits.circuit import Circuit
from .circuits.cost import gradient_bytes
from .core import programmable
from .noise.limits import check_noise, density_bytes, is_within_limit, shot_bytes

ENGINE_BYTES = 1_100_000_000
# A trained maze agent visits about this many states, so one pass usually covers them.
TABLE_ROWS = 8
# Larger passes are no faster, and would waste more on padding.
_MOST_ROWS = 256
_TOO_MUCH = 2**60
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
    # A trained agent may be given noise, and this is the one check that it then goes through.
    check_noise(blueprint)
    settings, task = blueprint.settings, blueprint.task
    envs = settings.learner.num_envs
    batch = (
        settings.batch if settings.uses("learner.minibatch") else min(settings.batch, _MOST_ROWS)
    )
    rows = max(batch, envs) if settings.method.has_gradient else envs
    if task.stepping == "table" and not blueprint.cell:
        # On a GPU a pass costs about the same whatever its size.
        rows = min(rows, task.num_states) if on_gpu else TABLE_ROWS
    # A pass holds whole windows.
    windows, itemsize = math.ceil(rows / settings.window), np.dtype(dtype).itemsize
    while True:
        rows = windows * settings.window
        total = _total_bytes(blueprint, seeds * settings.candidates, cutoff, itemsize, rows, on_gpu)
        if total <= limit or windows == 1:
            return Footprint(rows, total)
        windows = (windows + 1) // 2


def replay_shape(blueprint: Blueprint) -> tuple[int, int]:
    """One seed's replay buffer: whole rollouts of steps, each two states, an action, a reward
    and a flag.
    """
    settings = blueprint.settings
    steps = settings.dqn.replay + -settings.dqn.replay % _rollout(blueprint)
    return steps, 2 * blueprint.stored_size + blueprint.actors + 2


def _rollout(blueprint: Blueprint) -> int:
    return blueprint.settings.steps_per_update // blueprint.settings.candidates


def _total_bytes(
    blueprint: Blueprint, seeds: int, cutoff: int, itemsize: int, rows: int, on_gpu: bool
) -> int:
    settings, task = blueprint.settings, blueprint.task
    # Weights, gradients and the optimiser's moments, old and new.
    weights = 10 * sum(blueprint.parameters.values())
    activations = rows * sum(_COPIES[part.kind] * part.size for part in task.parts)
    for coder in blueprint.coders:
        if coder.settings.type == "mps":
            activations += 6 * rows * coder.part.size * settings.autoencoder.bond**2
    each_seed = settings.members * (weights + activations)
    each_seed += _rollout(blueprint) * (32 + 6 * blueprint.stored_size + 2 * task.hidden_size)
    if settings.uses("dqn.replay"):
        # Before and after a call, and again to be saved.
        each_seed += 4 * math.prod(replay_shape(blueprint))
    table = 3 * task.num_states * task.observation_size
    total = ENGINE_BYTES + itemsize * (seeds * each_seed + table)
    copies = seeds * settings.members
    for circuit, count in _circuits(blueprint):
        batch = 1 if settings.circuit.generates else rows
        sizes = circuit, cutoff, batch, count * copies, itemsize
        if not settings.noise.is_mixed:
            total += gradient_bytes(*sizes, on_gpu)
        else:
            # So that a cutoff never rises past the limit.
            total += density_bytes(*sizes) if is_within_limit(circuit, cutoff) else _TOO_MUCH
        total += shot_bytes(*sizes) if blueprint.has_shots else 0
    return total


def _circuits(blueprint: Blueprint) -> Iterable[tuple[Circuit, int]]:
    """What is simulated for one agent, and how many times."""
    counts: Counter[Circuit] = Counter()
    circuit, memory = blueprint.circuit, blueprint.settings.memory
    if blueprint.structure:
        counts[blueprint.structure.space.largest] += blueprint.structure.layouts
    elif circuit and blueprint.settings.circuit.backend != "classical":
        if memory.type == "fastweights":
            circuit = programmable(circuit, circuit.num_inputs)[0]
        counts[circuit] += blueprint.actors * (GATES + 1 if memory.is_lstm else 1)
    if blueprint.critic_core:
        counts[blueprint.critic_core.circuit] += 1
    return counts.items()
