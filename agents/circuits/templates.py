"""The policy circuits: an encoding of the latent values, then trainable layers."""

import math
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Literal

from .circuit import Circuit, Gate, Input, Weight


def qubit_policy(
    encoding: Sequence[str], layers: int, reupload: bool = True, varying_range: bool = True
) -> Circuit:
    """One qubit for each gate name in `encoding`. Weights are (layers, qubits, 3), flattened.

    A layer is PennyLane's `StronglyEntanglingLayers`: Rot on each qubit, then a ring of CNOTs
    whose range in layer l is l mod (qubits − 1) + 1, or always 1.
    """
    wires = len(encoding)
    weights = map(Weight, count())
    gates: list[Gate] = []
    for layer in range(layers):
        if reupload or layer == 0:
            gates += [Gate(name, (wire,), (Input(wire),)) for wire, name in enumerate(encoding)]
        gates += [
            Gate("Rot", (wire,), (next(weights), next(weights), next(weights)))
            for wire in range(wires)
        ]
        if wires > 1:
            reach = layer % (wires - 1) + 1 if varying_range else 1
            gates += [Gate("CNOT", (wire, (wire + reach) % wires)) for wire in range(wires)]
    return Circuit(wires, tuple(gates), "z")


def qumode_policy(
    modes: int,
    layers: int,
    reupload: bool = True,
    squeezing: float = 0.5,
    quadrature: Literal["x", "p"] = "p",
) -> Circuit:
    """Weights are (layers, parameters) as in `piquasso.cvqnn`, flattened.

    Inputs displace each mode along the quadrature that is read out. Squeezing and displacement
    alternate mode by mode at the start; under truncation that order matters.
    """
    phase = math.pi / 2 if quadrature == "p" else 0.0
    encoding = [Gate("Displacement", (mode,), (Input(mode), phase)) for mode in range(modes)]
    weights = map(Weight, count())
    gates: list[Gate] = []
    for displacement in encoding:
        if squeezing:
            gates.append(Gate("Squeezing", displacement.wires, (squeezing, math.pi / 2)))
        gates.append(displacement)
    for layer in range(layers):
        if reupload and layer > 0:
            gates += encoding
        gates += _interferometer(modes, weights)
        gates += [Gate("Squeezing", (mode,), (next(weights), 0.0)) for mode in range(modes)]
        gates += _interferometer(modes, weights)
        radii = [next(weights) for _ in range(modes)]
        gates += [Gate("Displacement", (mode,), (r, next(weights))) for mode, r in enumerate(radii)]
        gates += [Gate("Kerr", (mode,), (next(weights),)) for mode in range(modes)]
    return Circuit(modes, tuple(gates), quadrature)


def _interferometer(modes: int, weights: Iterator[Weight]) -> list[Gate]:
    """A rectangular mesh of beamsplitters (all θ, then all φ), then the closing phases."""
    pairs = [(low, low + 1) for column in range(modes) for low in range(column % 2, modes - 1, 2)]
    thetas = [next(weights) for _ in pairs]
    mesh = [
        Gate("Beamsplitter", pair, (theta, next(weights)))
        for pair, theta in zip(pairs, thetas, strict=True)
    ]
    phases = [Gate("Phaseshifter", (mode,), (next(weights),)) for mode in range(max(1, modes - 1))]
    return mesh + phases
