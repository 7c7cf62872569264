"""How much memory training takes, and how to split a batch so that it fits."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np

from .blueprint import Blueprint
from .circuits.circuit import Circuit
from .circuits.cost import gradient_bytes
from .layers import Conv, Dense
from .noise.limits import check_noise, density_bytes, is_within_limit, shot_bytes

ENGINE_BYTES = 1_100_000_000
# A trained maze agent visits about this many states, so one pass usually covers them.
TABLE_ROWS = 8
# Larger passes are no faster, and would waste more on padding.
_MOST_ROWS = 256
_TOO_MUCH = 2**60
# Compiling copies the constant table of observations many times. Fitted to mazes on TensorFlow.
_TABLE_COPIES = 60
# The least that a Python environment takes, with its wrappers and spaces.
_HOST_ENV_BYTES = 2000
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
    if blueprint.is_tabled:
        # On a GPU a pass costs about the same whatever its size.
        rows = min(rows, task.num_states) if on_gpu else TABLE_ROWS
    # A pass holds whole windows.
    windows, itemsize = math.ceil(rows / settings.window), np.dtype(dtype).itemsize

    @cache
    def of(windows: int) -> Footprint:
        rows, agents = windows * settings.window, seeds * settings.candidates
        return Footprint(rows, _total_bytes(blueprint, agents, cutoff, itemsize, rows, on_gpu))

    while of(windows).total_bytes > limit and windows > 1:
        # Each estimate of a large circuit is slow, so a hopeless case skips the halving.
        windows = (windows + 1) // 2 if of(1).total_bytes <= limit else 1
    return of(windows)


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
    activations = rows * _row_numbers(blueprint)
    for coder in blueprint.coders:
        if coder.settings.type == "mps":
            activations += 6 * rows * coder.part.size * settings.autoencoder.bond**2
    each_seed = settings.members * (weights + activations)
    each_seed += _rollout(blueprint) * (32 + 6 * blueprint.stored_size + 2 * task.hidden_size)
    if settings.uses("dqn.replay"):
        # Before and after a call, and again to be saved.
        each_seed += 4 * math.prod(replay_shape(blueprint))
    each_seed = max(each_seed, _pretraining_numbers(blueprint) // settings.candidates)
    table = _TABLE_COPIES * task.num_states * task.observation_size
    total = ENGINE_BYTES + itemsize * (seeds * each_seed + table)
    total += _HOST_ENV_BYTES * seeds * settings.envs_per_seed * (task.stepping == "host")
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


def _row_numbers(blueprint: Blueprint) -> int:
    """What the networks hold of one observation for the backward pass."""
    parts = blueprint.task.parts
    networks = [blueprint.policy, blueprint.critic, *(coder.encoder for coder in blueprint.coders)]
    units = sum(one.outputs for own in networks for one in own.layers if isinstance(one, Dense))
    for coder in blueprint.coders:
        # The first convolution's outputs are the largest, since nothing has been pooled yet.
        first = [one for one in coder.encoder.layers if isinstance(one, Conv)][:1]
        units += sum(coder.part.size // one.inputs * one.outputs for one in first)
    return max(units, sum(_COPIES[part.kind] * part.size for part in parts))


def _pretraining_numbers(blueprint: Blueprint) -> int:
    """Of one seed: its observations, on the host and in the engine, and one pass."""
    settings, task = blueprint.settings, blueprint.task
    if settings.autoencoder.mode == "joint" or settings.autoencoder.pretrained:
        return 0
    chosen = settings.pretrain
    if task.stepping == "table":
        return 2 * chosen.observations
    return (
        2 * chosen.observations + min(chosen.batch, chosen.observations)
    ) * task.observation_size


def _circuits(blueprint: Blueprint) -> Iterable[tuple[Circuit, int]]:
    """What is simulated for one agent, and how many times."""
    counts = Counter(blueprint.policy_circuits)
    if blueprint.critic_core:
        counts[blueprint.critic_core.circuit] += 1
    return counts.items()
