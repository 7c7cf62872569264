"""The paper's policy circuits, and the circuit that generates a classical policy's weights."""

import math
from collections.abc import Iterator, Sequence
from itertools import count, islice
from typing import Literal

from .ansatz import build_ansatz
from .blocks import ring
from .circuit import Circuit, Gate, Input, Weight


def qubit_policy(
    encoding: Sequence[str], layers: int, reupload: bool = True, varying_range: bool = True
) -> Circuit:
    """One qubit for each gate name in `encoding`. Weights are (layers, qubits, 3), flattened.

    A layer is PennyLane's `StronglyEntanglingLayers`: Rot on each qubit, then a ring of CNOTs
    whose range in layer l is l mod (qubits − 1) + 1, or always 1.
    """
    name = "layered" if varying_range else "layered-near"
    return build_ansatz(name, encoding, layers, reupload, own_inputs=False)


def qumode_policy(
    modes: int,
    layers: int,
    reupload: bool = True,
    squeezing: float = 0.5,
    quadrature: Literal["x", "p"] = "p",
    own_inputs: bool = False,
) -> Circuit:
    """Weights are (layers, parameters) as in `piquasso.cvqnn`, flattened.

    Inputs displace each mode along the quadrature that is read out. Squeezing and displacement
    alternate mode by mode at the start; under truncation that order matters. With
    `own_inputs`, mode m reads input u · modes + m in upload u, and not input m in each.
    """
    phase = math.pi / 2 if quadrature == "p" else 0.0

    def upload(number: int) -> list[Gate]:
        base = number * modes if own_inputs else 0
        return [Gate("Displacement", (m,), (Input(base + m), phase)) for m in range(modes)]

    weights = map(Weight, count())
    gates: list[Gate] = []
    for displacement in upload(0):
        if squeezing:
            gates.append(Gate("Squeezing", displacement.wires, (squeezing, math.pi / 2)))
        gates.append(displacement)
    for layer in range(layers):
        if reupload and layer > 0:
            gates += upload(layer)
        gates += _interferometer(modes, weights)
        gates += [Gate("Squeezing", (mode,), (next(weights), 0.0)) for mode in range(modes)]
        gates += _interferometer(modes, weights)
        radii = [next(weights) for _ in range(modes)]
        gates += [Gate("Displacement", (mode,), (r, next(weights))) for mode, r in enumerate(radii)]
        gates += [Gate("Kerr", (mode,), (next(weights),)) for mode in range(modes)]
    return Circuit(modes, tuple(gates), quadrature)


def generator_circuit(wires: int, layers: int) -> Circuit:
    """Quantum-Train's circuit, which has no inputs: each layer is U3 on every qubit, then a ring
    of CU3s. Weights are (layers, 2, qubits, 3), flattened. A single qubit has no ring.
    """
    weights = map(Weight, count())
    singles = [("U3", (wire,)) for wire in range(wires)]
    places = [*singles, *(("CU3", pair) for pair in ring(wires, 0))] * layers
    return Circuit(wires, tuple(Gate(*place, tuple(islice(weights, 3))) for place in places), "z")


def is_generator(circuit: Circuit) -> bool:
    """Whether these are the gates of `generator_circuit`, with at least one ring."""
    layers = circuit.gate_counts.get("CU3", 0) // circuit.wires
    return layers > 0 and circuit.gates == generator_circuit(circuit.wires, layers).gates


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
