"""The tables that say what each round of a qubit circuit does."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from .angles import AngleSum
from .circuit import Circuit, Gate, Weight
from .stages import AFTER, BEFORE, STAGES, WEIGHTS_PER_ROTATION, Turn, sort_into_stages, weights_of

PAULI = {
    "RX": np.array([[0, 1], [1, 0]]),
    "RY": np.array([[0, -1j], [1j, 0]]),
    "RZ": np.array([[1, 0], [0, -1]]),
}

# A product of rotations by weights a, b, c is linear in the cosines and sines of (a ± b ± c)/2.
# Wave k is cos(WAVE_RATES[k] · (a, b, c) − WAVE_SHIFTS[k]).
WAVE_RATES = np.array([(1, *signs) for signs in product((1, -1), repeat=2)] * 2) / 2
WAVE_SHIFTS = np.repeat([0, math.pi / 2], 4)


@dataclass(frozen=True)
class Rounds:
    """For R rounds on n qubits, with two rotations (stages 1 and 3) on each qubit in each.

    wave_angles   [n · 2 · R · 8]     each wave is the cosine of one of these
    wave_matrices [n, 2, R, 8, 2, 2]  a rotation is the sum of these, each times its wave
    input_index   [R, n]              the inputs of stage 2, or −1
    sources       [R, 2ⁿ]             stage 4 is ψ ← signs · ψ[sources]
    signs         [R, 2ⁿ]

    Wire 0 is the highest bit of a basis state's number.
    """

    wave_angles: list[AngleSum]
    wave_matrices: np.ndarray
    input_index: np.ndarray
    sources: np.ndarray
    signs: np.ndarray


def schedule(circuit: Circuit) -> Rounds:
    wires, stages = circuit.wires, sort_into_stages(circuit)
    count = len(stages.input_index)
    places = product(range(wires), (BEFORE, AFTER), range(count))
    rotations = [stages.turns[STAGES * number + stage, wire] for wire, stage, number in places]
    wave_angles = [angle for rotation in rotations for angle in _wave_angles(rotation)]
    matrices = np.reshape(list(map(wave_matrices, rotations)), (wires, 2, count, -1, 2, 2))
    entangling = [signed_permutation(stages.entanglers[number], wires) for number in range(count)]
    sources, signs = np.stack(entangling, axis=1)
    return Rounds(wave_angles, matrices, stages.input_index, sources, signs)


def z_signs(wires: int) -> np.ndarray:
    """[2ⁿ, n]: the eigenvalue of each wire's Z in each basis state."""
    return 1 - 2 * (np.arange(2**wires)[:, None] >> np.arange(wires)[::-1] & 1)


def readout_signs(circuit: Circuit, count: int | None = None) -> np.ndarray:
    """[readouts, 2ⁿ]: the eigenvalue of each of the first `count` in each basis state."""
    signs = z_signs(circuit.wires)
    return np.array([signs[:, list(read)].prod(axis=1) for read in circuit.readout_wires[:count]])


def _wave_angles(turns: list[Turn]) -> list[AngleSum]:
    return [
        [*zip(rates, weights_of(turns), strict=False), (-1, shift)]
        for rates, shift in zip(WAVE_RATES, WAVE_SHIFTS, strict=True)
    ]


def wave_matrices(turns: Sequence[Turn]) -> np.ndarray:
    """[8, 2, 2], fitted exactly at the eight points where each weight is 0 or π."""
    corners = np.array(list(product((0, math.pi), repeat=WEIGHTS_PER_ROTATION)))
    matrices = np.broadcast_to(turned(turns, corners.T), (len(corners), 2, 2))
    waves = np.cos(corners @ WAVE_RATES.T - WAVE_SHIFTS)
    return np.tensordot(np.linalg.inv(waves), matrices, 1)


def turned(turns: Sequence[Turn], weights: Iterable[np.ndarray]) -> np.ndarray:
    """[points, 2, 2]: the product of the turns, given each one's weight at those points."""
    remaining, matrices = iter(weights), np.eye(2, dtype=complex)[None]
    for name, angle in turns:
        values = np.asarray(next(remaining) if isinstance(angle, Weight) else angle)
        half = values.reshape(-1, 1, 1) / 2
        matrices = (np.cos(half) * np.eye(2) - 1j * np.sin(half) * PAULI[name]) @ matrices
    return matrices


def signed_permutation(gates: Sequence[Gate], wires: int) -> np.ndarray:
    """[2, 2ⁿ]: sources and signs, found by following each amplitude back through the gates."""
    sources, signs = np.arange(2**wires), np.ones(2**wires, int)
    for gate in reversed(gates):
        control, target = (wires - 1 - wire for wire in gate.wires)
        is_on = sources >> control & 1
        if gate.name == "CNOT":
            sources ^= is_on << target
        else:
            signs *= 1 - 2 * (is_on & sources >> target)
    return np.stack([sources, signs])
