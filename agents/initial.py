"""First weights. NumPy draws them, seed by seed, so that both engines start from the same ones."""

import math
import zlib

import numpy as np

from .blueprint import Blueprint
from .circuits.circuit import Circuit, Weight

# These add or spread photons, so they start ten times smaller, as in Piquasso.
_ACTIVE_GATES = ("Squeezing", "Displacement", "Kerr")
_MPS_SPREAD, _MPS_CORE_SPREAD = 0.01, 0.5


def initial_weights(blueprint: Blueprint, seeds: list[int], member: int = 0) -> np.ndarray:
    """(seeds, weights): Glorot-uniform kernels, zero biases and random angles.

    Each weight has its own generator, so agents that share an autoencoder's shape share its start.
    """
    chosen = blueprint.settings.circuit
    active = _active_weights(blueprint.circuit) if blueprint.circuit else []
    last_kernels = [*list(blueprint.policy.weight_shapes)[-2:], "head/0/kernel"]
    constants = {"bias": 0.0, "input_weights": 1.0, "output_scale": chosen.initial_scale}
    constants |= {"weights": chosen.initial_scale, "log_spread": math.log(chosen.action_noise)}
    constants["gain"] = blueprint.settings.memory.gain
    has_one_readout = blueprint.policy_core and blueprint.policy_core.readouts == 1

    def draw(name: str, shape: tuple[int, ...], seed: int, *actor: int) -> np.ndarray:
        kind = name.rpartition("/")[2]
        if kind == "weights" and has_one_readout:
            # Only these tell the actions apart.
            return chosen.initial_scale * np.linspace(1, -1, shape[0])
        if kind in constants:
            return np.full(shape, constants[kind])
        generator = np.random.default_rng([seed, zlib.crc32(name.encode()), member, *actor])
        if blueprint.structure and name in blueprint.structure.weight_shapes:
            return blueprint.structure.first_weights(generator)[name]
        if kind == "circuit":
            sampler = getattr(generator, chosen.initial_angles)
            angles: np.ndarray = sampler(0, chosen.initial_spread, shape)
            angles[..., active] /= 10
            return angles
        if kind == "core":
            return generator.normal(0, _MPS_CORE_SPREAD, shape)
        if kind in ("ends", "sites"):
            # Near the identity, a long product neither vanishes nor blows up.
            identity = np.eye(shape[-1])
            return generator.normal(
                identity if kind == "sites" else identity[0], _MPS_SPREAD, shape
            )
        limit = math.sqrt(6 / (math.prod(shape[:-2]) * sum(shape[-2:])))
        kernel = generator.uniform(-limit, limit, shape)
        if name == "memory/rows/0/kernel":
            # Fast weights add up, so that large steps would soon scramble them.
            return kernel * chosen.initial_spread
        return kernel * chosen.initial_scale if name in last_kernels else kernel

    def of_seed(name: str, shape: tuple[int, ...], seed: int) -> np.ndarray:
        if blueprint.actors > 1 and name in blueprint.actor_shapes:
            return np.stack([draw(name, shape[1:], seed, actor) for actor in range(shape[0])])
        return draw(name, shape, seed)

    return blueprint.flatten_weights(
        {
            name: np.stack([of_seed(name, shape, seed) for seed in seeds])
            for name, shape in blueprint.weight_shapes.items()
        }
    )


def redrawn(
    blueprint: Blueprint, weights: np.ndarray, seeds: list[int], member: int = 0
) -> np.ndarray:
    """Other first weights, but for those that never change, and a pretrained autoencoder."""
    pretrained = ("encoder", "decoder") * (blueprint.settings.autoencoder.mode != "joint")
    is_kept = blueprint.in_groups(*blueprint.held_groups, *pretrained)
    fresh = initial_weights(blueprint, seeds, member)
    return np.where(is_kept, weights, fresh).astype(weights.dtype)


def _active_weights(circuit: Circuit) -> list[int]:
    first_angles = [gate.angles[0] for gate in circuit.gates if gate.name in _ACTIVE_GATES]
    return [angle.index for angle in first_angles if isinstance(angle, Weight)]
