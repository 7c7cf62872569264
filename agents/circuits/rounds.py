"""Rewriting a qubit gate list as rounds that all have the same four stages.

    1. on each qubit, a rotation that depends on weights alone
    2. on each qubit, RZ(input) or nothing: together a diagonal matrix
    3. as 1
    4. CNOTs: together a permutation of the amplitudes

RX and RY of an input are RZ between two fixed rotations, so a policy layer is one round.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from .angles import AngleSum
from .circuit import Angle, Circuit, Gate, Input, Weight

BEFORE, PHASE, AFTER, CNOTS = range(4)
STAGES = 4
WEIGHTS_PER_ROTATION = 3
PAULI = {
    "RX": np.array([[0, 1], [1, 0]]),
    "RY": np.array([[0, -1j], [1j, 0]]),
    "RZ": np.array([[1, 0], [0, -1]]),
}
# The rotation that takes each gate's axis to Z.
TO_Z_AXIS = {"RX": ("RY", -math.pi / 2), "RY": ("RX", math.pi / 2), "RZ": ("RZ", 0.0)}

# A product of rotations by weights a, b, c is linear in the cosines and sines of (a ± b ± c)/2.
# Wave k is cos(WAVE_RATES[k] · (a, b, c) − WAVE_SHIFTS[k]).
WAVE_RATES = np.array([(1, *signs) for signs in product((1, -1), repeat=2)] * 2) / 2
WAVE_SHIFTS = np.repeat([0, math.pi / 2], 4)

Turn = tuple[str, Angle]


@dataclass(frozen=True)
class Rounds:
    """For R rounds on n qubits, with two rotations (stages 1 and 3) on each qubit in each.

    wave_angles   [n · 2 · R · 8]     each wave is the cosine of one of these
    wave_matrices [n, 2, R, 8, 2, 2]  a rotation is the sum of these, each times its wave
    input_index   [R, n]              the inputs of stage 2, or −1
    sources       [R, 2ⁿ]             stage 4 is ψ ← ψ[sources]; wire 0 is the highest bit
    """

    wave_angles: list[AngleSum]
    wave_matrices: np.ndarray
    input_index: np.ndarray
    sources: np.ndarray


def schedule(circuit: Circuit) -> Rounds:
    """Put each gate in the earliest stage that can take it."""
    wires = circuit.wires
    reached = [0] * wires
    turns: dict[tuple[int, int], list[Turn]] = defaultdict(list)
    inputs: dict[tuple[int, int], int] = {}
    cnots: dict[int, list[tuple[int, ...]]] = defaultdict(list)

    for gate in _elementary_gates(circuit):
        wire = gate.wires[0]
        stage = max(reached[wire] for wire in gate.wires)
        if gate.name == "CNOT":
            stage += (CNOTS - stage) % STAGES
            cnots[stage // STAGES].append(gate.wires)
        elif isinstance(gate.angles[0], Input):
            stage += (BEFORE - stage) % STAGES
            name, angle = TO_Z_AXIS[gate.name]
            turns[stage, wire].append((name, angle))
            inputs[stage // STAGES, wire] = gate.angles[0].index
            stage += AFTER
            turns[stage, wire].append((name, -angle))
        else:
            stage += stage % 2
            if len(_weights(turns[stage, wire])) == WEIGHTS_PER_ROTATION:
                stage += 2
            turns[stage, wire].append((gate.name, gate.angles[0]))
        for wire in gate.wires:
            reached[wire] = stage

    count = max(reached) // STAGES + 1
    places = product(range(wires), (BEFORE, AFTER), range(count))
    rotations = [turns[STAGES * number + stage, wire] for wire, stage, number in places]
    wave_angles = [angle for rotation in rotations for angle in _wave_angles(rotation)]
    wave_matrices = np.reshape(list(map(_wave_matrices, rotations)), (wires, 2, count, -1, 2, 2))
    input_index = np.full((count, wires), -1)
    for place, index in inputs.items():
        input_index[place] = index
    sources = np.stack([_cnot_sources(cnots[number], wires) for number in range(count)])
    return Rounds(wave_angles, wave_matrices, input_index, sources)


def z_signs(wires: int) -> np.ndarray:
    """[2ⁿ, n]: the eigenvalue of each wire's Z in each basis state."""
    return 1 - 2 * (np.arange(2**wires)[:, None] >> np.arange(wires)[::-1] & 1)


def _elementary_gates(circuit: Circuit) -> Iterator[Gate]:
    for gate in circuit.gates:
        if gate.name == "Rot":
            for name, angle in zip(("RZ", "RY", "RZ"), gate.angles, strict=True):
                yield Gate(name, gate.wires, (angle,))
        elif gate.name == "CNOT" or gate.name in PAULI:
            yield gate
        else:
            raise ValueError(f"{gate.name} is not a qubit gate")


def _weights(turns: list[Turn]) -> list[Weight]:
    return [angle for _, angle in turns if isinstance(angle, Weight)]


def _wave_angles(turns: list[Turn]) -> list[AngleSum]:
    return [
        [*zip(rates, _weights(turns), strict=False), (-1, shift)]
        for rates, shift in zip(WAVE_RATES, WAVE_SHIFTS, strict=True)
    ]


def _wave_matrices(turns: list[Turn]) -> np.ndarray:
    """[8, 2, 2], fitted exactly at the eight points where each weight is 0 or π."""
    corners = np.array(list(product((0, math.pi), repeat=WEIGHTS_PER_ROTATION)))
    weights = iter(corners.T)
    matrices = np.tile(np.eye(2, dtype=complex), (len(corners), 1, 1))
    for name, angle in turns:
        values = np.asarray(next(weights) if isinstance(angle, Weight) else angle)
        half = values.reshape(-1, 1, 1) / 2
        matrices = (np.cos(half) * np.eye(2) - 1j * np.sin(half) * PAULI[name]) @ matrices
    waves = np.cos(corners @ WAVE_RATES.T - WAVE_SHIFTS)
    return np.tensordot(np.linalg.inv(waves), matrices, 1)


def _cnot_sources(cnots: list[tuple[int, ...]], wires: int) -> np.ndarray:
    sources = np.arange(2**wires)
    for control, target in reversed(cnots):
        sources ^= (sources >> (wires - 1 - control) & 1) << (wires - 1 - target)
    return sources
