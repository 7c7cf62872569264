"""Sorting a qubit gate list into rounds that all have the same four stages.

    1. on each qubit, a rotation that depends on weights alone
    2. on each qubit, RZ(input) or nothing: together a diagonal matrix
    3. as 1
    4. CNOTs and CZs: together a permutation of the amplitudes, with signs

RX and RY of an input are RZ between two fixed rotations, so a policy layer is one round.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from .circuit import Angle, Circuit, Gate, Input, Weight

BEFORE, PHASE, AFTER, ENTANGLE = range(4)
STAGES = 4
WEIGHTS_PER_ROTATION = 3
# Rotations are applied this many qubits at a time, as one Kronecker product.
GROUP_SIZE = 4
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


def wire_groups(wires: int) -> list[list[int]]:
    groups = np.array_split(np.arange(wires), math.ceil(wires / GROUP_SIZE))
    return [group.tolist() for group in groups]


def weights_of(turns: Sequence[Turn]) -> list[Weight]:
    return [angle for _, angle in turns if isinstance(angle, Weight)]


def _elementary_gates(circuit: Circuit) -> Iterator[Gate]:
    """Rotations about one axis, and entanglers. Embedded amplitudes are the first state instead."""
    for position, gate in enumerate(circuit.gates):
        if gate.name in _COMPOSED:
            yield from _COMPOSED[gate.name](*gate.wires, *gate.angles)
        elif gate.name in ENTANGLERS or gate.name in TO_Z_AXIS:
            yield gate
        elif gate.name != "AmplitudeEmbedding":
            raise ValueError(f"{gate.name} is not a qubit gate")
        elif position > 0 or not _is_whole_state(gate, circuit.wires):
            raise ValueError("amplitudes are embedded first, on all wires, from the first inputs")


def _turns(wire: int, *turns: Turn) -> list[Gate]:
    return [Gate(name, (wire,), (angle,)) for name, angle in turns]


def _times(factor: float, angle: Angle) -> Angle:
    if isinstance(angle, Input):
        raise ValueError("an input cannot be the angle of a controlled gate")
    if isinstance(angle, Weight):
        return Weight(angle.index, factor * angle.factor)
    return factor * angle


def _crx(control: int, target: int, theta: Angle) -> list[Gate]:
    """Between two CZs, RX turns the other way if the control is 1."""
    flip = Gate("CZ", (control, target))
    forth, back = _turns(target, ("RX", _times(0.5, theta)), ("RX", _times(-0.5, theta)))
    return [forth, flip, back, flip]


def _cu3(control: int, target: int, theta: Angle, phi: Angle, lam: Angle) -> list[Gate]:
    """The target's turns cancel unless the CNOTs act. Those of the control are U3's phase."""
    flip, halved = Gate("CNOT", (control, target)), [("RZ", lam), ("RZ", phi), ("RY", theta)]
    forth = [(name, _times(0.5, angle)) for name, angle in halved]
    back = [(name, _times(-0.5, angle)) for name, angle in halved]
    return [
        *_turns(control, forth[0], forth[1]),
        *_turns(target, forth[0], back[1]),
        flip,
        *_turns(target, *back),
        flip,
        *_turns(target, forth[2], ("RZ", phi)),
    ]


# From a gate's wires and angles to elementary gates that equal it up to a global phase.
_COMPOSED: dict[str, Callable[..., list[Gate]]] = {
    "Rot": lambda wire, a, b, c: _turns(wire, ("RZ", a), ("RY", b), ("RZ", c)),
    "U3": lambda wire, theta, phi, lam: _turns(wire, ("RZ", lam), ("RY", theta), ("RZ", phi)),
    "Hadamard": lambda wire: _turns(wire, ("RZ", math.pi), ("RY", math.pi / 2)),
    "CRX": _crx,
    "CU3": _cu3,
}


def _is_whole_state(gate: Gate, wires: int) -> bool:
    count = len(gate.angles)
    in_order = gate.wires == tuple(range(wires)) and gate.angles == tuple(map(Input, range(count)))
    return in_order and 0 < count <= 2**wires
