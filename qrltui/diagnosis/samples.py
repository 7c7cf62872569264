"""Draws of a core's weights and latent values."""

import numpy as np

from ..agents.blueprint import Blueprint
from ..agents.circuits.circuit import Circuit, Weight
from ..agents.initial import initial_weights
from ..agents.probe import Sample
from .trained import Trained
from .variants import core_of

# These gates add photons. Drawn from ±π, they would leave nothing below any cutoff.
_PUMPS, _PUMP_LIMIT = ("Squeezing", "Displacement"), 0.1


def draw_samples(
    blueprint: Blueprint,
    trained: Trained | None,
    draws: int,
    generator: np.random.Generator,
    states: int = 1,
) -> dict[str, Sample]:
    """By kind of angles. Each set of weights comes `states` times in a row, with other inputs.

    "initial" has the weights that training gives to different seeds, and "uniform" differs from it
    only in the circuit's angles.
    """
    core, rows = core_of(blueprint), np.repeat(np.arange(draws), states)
    seeds = generator.integers(2**31, size=draws).tolist()
    first = blueprint.name_weights(initial_weights(blueprint, seeds))
    named = {name: first[name][rows] for name in core.weight_shapes}
    angles = {f"{core.prefix}circuit": uniform_angles(core.circuit, draws, generator)[rows]}
    latent = _stand_in_latent(blueprint, len(rows), generator)
    samples = {"uniform": Sample(named | angles, latent), "initial": Sample(named, latent)}
    if trained is None:
        return samples
    rows %= len(trained.named[f"{core.prefix}circuit"])
    if (recorded := trained.latents) is not None:
        rows %= len(recorded)
        latent = recorded[rows, generator.integers(recorded.shape[1], size=len(rows))]
    learnt = {name: one[rows] for name, one in trained.named.items()}
    return samples | {"trained": Sample(named | learnt, latent)}


def uniform_angles(circuit: Circuit, draws: int, generator: np.random.Generator) -> np.ndarray:
    """(draws, angles), from U(−π, π)."""
    limits = np.full(circuit.num_weights, np.pi)
    for gate in circuit.gates:
        if gate.name in _PUMPS and isinstance(gate.angles[0], Weight):
            limits[gate.angles[0].index] = _PUMP_LIMIT
    return generator.uniform(-limits, limits, (draws, len(limits)))


def _stand_in_latent(
    blueprint: Blueprint, count: int, generator: np.random.Generator
) -> np.ndarray:
    """(count, latent), uniform within ±1, which is the range of tanh, or within their limits."""
    core = core_of(blueprint)
    latent = generator.uniform(-1, 1, (count, core.input_shape[1]))
    if core.settings.input_map == "range":
        latent *= [limit or 1 for part in blueprint.task.parts for limit in part.limits]
    return latent
