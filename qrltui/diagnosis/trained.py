"""A run's latest weights, in the shapes that its stand-in takes."""

from typing import NamedTuple

import numpy as np

from ..agents.blueprint import Blueprint
from ..agents.circuits.circuit import Input, Weight
from ..agents.core import Core
from ..store.files import Arrays
from ..store.recordings import load_views
from ..store.run import Run


class Trained(NamedTuple):
    """Of each copy of the circuit: every seed has one, or one for each actor or LSTM gate."""

    named: Arrays  # each (copies, *shape); without those that the stand-in shapes otherwise
    latents: np.ndarray | None  # (first copies, n, latent): what their encoders last made


def trained_weights(run: Run, agent: Blueprint, core: Core, named: Arrays) -> Trained | None:
    """None if the angles are not among the weights."""
    own = {
        name: named[name].reshape(-1, *shape)
        for name, shape in core.weight_shapes.items()
        if name in named and named[name].shape[-len(shape) :] == shape
    }
    if (angles := own.get(f"{core.prefix}circuit")) is None:
        return None
    own = {name: one.repeat(len(angles) // len(one), axis=0) for name, one in own.items()}
    is_fed_latent = agent.policy_core and not agent.settings.memory.is_lstm
    latents = _recorded_latents(run, agent) if is_fed_latent else None
    return Trained(own, None if latents is None else latents[: len(angles)])


def winner_weights(agent: Blueprint, layout: list[int], named: Arrays) -> Arrays:
    """The first seed's, numbered as in the winner's own circuit and not as in the whole space."""
    assert agent.structure
    space, first = agent.structure.space, {name: one[:1] for name, one in named.items()}
    gates = zip(space.compact(layout).gates, space.circuit(layout).gates, strict=True)
    pairs = [pair for own, wide in gates for pair in zip(own.angles, wide.angles, strict=True)]

    def sources(kind: type[Weight] | type[Input], per_row: int) -> list[int]:
        found = {
            own.index // per_row: wide.index // per_row
            for own, wide in pairs
            if isinstance(own, kind) and isinstance(wide, kind)
        }
        return [found[index] for index in sorted(found)]

    # A weighted sum ends with the winner's angles first.
    first["circuit"] = first["circuit"].reshape(1, -1)[:, sources(Weight, 1)]
    if "input_weights" in first:
        first["input_weights"] = first["input_weights"][:, sources(Input, space.wires)]
    return first


def _recorded_latents(run: Run, agent: Blueprint) -> np.ndarray | None:
    if not run.views_path.exists():
        return None
    latents = load_views(run.views_path).latents
    by_actor = latents.reshape(*latents.shape[:2], agent.actors, agent.latent).swapaxes(1, 2)
    return by_actor.reshape(-1, *by_actor.shape[2:]) if np.isfinite(latents).all() else None
