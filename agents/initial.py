"""First weights. NumPy draws them, seed by seed, so that both engines start from the same ones."""

import math
import zlib

import numpy as np

from .blueprint import Blueprint
from .circuits.circuit import Circuit, Weight

# These add or spread photons, so they start ten times smaller, as in Piquasso.
_ACTIVE_GATES = ("Squeezing", "Displacement", "Kerr")


def initial_weights(blueprint: Blueprint, seeds: list[int]) -> np.ndarray:
    """(seeds, weights): Glorot-uniform kernels, zero biases and small normal angles.

    Each weight has its own generator, so agents that share an autoencoder's shape share its start.
    """
    chosen = blueprint.settings.circuit
    active = _active_weights(blueprint.circuit) if blueprint.circuit else []
    policy_output = list(blueprint.policy.weight_shapes)[-2:]

    def draw(name: str, shape: tuple[int, ...], seed: int) -> np.ndarray:
        if name.endswith("bias"):
            return np.zeros(shape)
        if name == "output_scale":
            return np.full(shape, chosen.initial_scale)
        generator = np.random.default_rng([seed, zlib.crc32(name.encode())])
        if name == "circuit":
            angles = generator.normal(0, chosen.initial_spread, shape)
            angles[active] /= 10
            return angles
        limit = math.sqrt(6 / (math.prod(shape[:-2]) * sum(shape[-2:])))
        kernel = generator.uniform(-limit, limit, shape)
        return kernel * chosen.initial_scale if name in policy_output else kernel

    return blueprint.flatten_weights(
        {
            name: np.stack([draw(name, shape, seed) for seed in seeds])
            for name, shape in blueprint.weight_shapes.items()
        }
    )


def _active_weights(circuit: Circuit) -> list[int]:
    first_angles = [gate.angles[0] for gate in circuit.gates if gate.name in _ACTIVE_GATES]
    return [angle.index for angle in first_angles if isinstance(angle, Weight)]
