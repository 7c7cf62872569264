"""Sorting a qubit gate list into rounds that all have the same four stages.

    1. on each qubit, a rotation that depends on weights alone
    2. on each qubit, RZ(input) or nothing: together a diagonal matrix
    3. as 1
    4. CNOTs and CZs: together a permutation of the amplitudes, with signs

RX and RY of an input are RZ between two fixed rotations, so a policy layer is one round.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .circuit import Angle, Circuit, Gate, Input, Weight

BEFORE, PHASE, AFTER, ENTANGLE = range(4)
STAGES = 4
WEIGHTS_PER_ROTATION = 3
ENTANGLERS = ("CNOT", "CZ")
# The rotation that takes each gate's axis to Z.
TO_Z_AXIS = {"RX": ("RY", -math.pi / 2), "RY": ("RX", math.pi / 2), "RZ": ("RZ", 0.0)}

Turn = tuple[str, Angle]


@dataclass(frozen=True)
class Stages:
    """For R rounds on n qubits. Stages are counted on through the rounds.

    turns         by (stage, wire)   what makes up each rotation, in order
    input_index   [R, n]             the inputs of each diagonal, or −1
    entanglers    by round           its CNOTs and CZs, in order
    """

    turns: defaultdict[tuple[int, int], list[Turn]]
    input_index: np.ndarray
    entanglers: defaultdict[int, list[Gate]]


def sort_into_stages(circuit: Circuit) -> Stages:
    """Put each gate in the earliest stage that can take it."""
    reached = [0] * circuit.wires
    turns: defaultdict[tuple[int, int], list[Turn]] = defaultdict(list)
    inputs: dict[tuple[int, int], int] = {}
    entanglers: defaultdict[int, list[Gate]] = defaultdict(list)

    for gate in _elementary_gates(circuit):
        wire = gate.wires[0]
        stage = max(reached[wire] for wire in gate.wires)
        if gate.name in ENTANGLERS:
            stage += (ENTANGLE - stage) % STAGES
            entanglers[stage // STAGES].append(gate)
        elif isinstance(gate.angles[0], Input):
            stage += (BEFORE - stage) % STAGES
            name, angle = TO_Z_AXIS[gate.name]
            turns[stage, wire].append((name, angle))
            inputs[stage // STAGES, wire] = gate.angles[0].index
            stage += AFTER
            turns[stage, wire].append((name, -angle))
        else:
            stage += stage % 2
            turn = gate.name, gate.angles[0]
            if len(weights_of([*turns[stage, wire], turn])) > WEIGHTS_PER_ROTATION:
                stage += 2
            turns[stage, wire].append(turn)
        for wire in gate.wires:
            reached[wire] = stage

    input_index = np.full((max(reached) // STAGES + 1, circuit.wires), -1)
    for place, index in inputs.items():
        input_index[place] = index
    return Stages(turns, input_index, entanglers)


def weights_of(turns: list[Turn]) -> list[Weight]:
    return [angle for _, angle in turns if isinstance(angle, Weight)]


def _elementary_gates(circuit: Circuit) -> Iterator[Gate]:
    """Rotations about one axis, and entanglers. Embedded amplitudes are the first state instead."""
    for position, gate in enumerate(circuit.gates):
        if gate.name == "Rot":
            for name, angle in zip(("RZ", "RY", "RZ"), gate.angles, strict=True):
                yield Gate(name, gate.wires, (angle,))
        elif gate.name == "Hadamard":
            # Up to a global phase.
            yield Gate("RZ", gate.wires, (math.pi,))
            yield Gate("RY", gate.wires, (math.pi / 2,))
        elif gate.name in ENTANGLERS or gate.name in TO_Z_AXIS:
            yield gate
        elif gate.name != "AmplitudeEmbedding":
            raise ValueError(f"{gate.name} is not a qubit gate")
        elif position > 0 or not _is_whole_state(gate, circuit.wires):
            raise ValueError("amplitudes are embedded first, on all wires, from the first inputs")


def _is_whole_state(gate: Gate, wires: int) -> bool:
    count = len(gate.angles)
    in_order = gate.wires == tuple(range(wires)) and gate.angles == tuple(map(Input, range(count)))
    return in_order and 0 < count <= 2**wires
