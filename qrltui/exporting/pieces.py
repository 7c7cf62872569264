"""The circuits that one actor's policy runs, each with its trained angles."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from ..agents.blueprint import Blueprint
from ..agents.circuits.circuit import Angle, Circuit, Weight
from ..agents.search.structure import LAYOUTS, PREFERENCES
from ..store.files import Arrays

LSTM_PIECES = ("forget", "input", "candidate", "output", "hidden")


@dataclass(frozen=True)
class Piece:
    name: str
    """Empty if it is the only one."""
    circuit: Circuit
    angles: np.ndarray | None
    """None where a slow network sets them at each step."""
    share: float = 1.0
    """Under a search, the agent's readouts are the sum of its pieces' times their shares."""


def policy_circuit(blueprint: Blueprint) -> Circuit | None:
    """A classical control has none, even if its critic does."""
    return None if blueprint.settings.circuit.backend == "classical" else blueprint.circuit


def pieces_of(blueprint: Blueprint, weights: Arrays) -> list[Piece]:
    circuit = policy_circuit(blueprint)
    if circuit is None:
        return []
    if blueprint.structure:
        return _mixture(blueprint, weights)
    if blueprint.settings.memory.is_lstm:
        named = zip(LSTM_PIECES, weights["circuit"], strict=True)
        return [Piece(name, circuit, angles) for name, angles in named]
    return [Piece("", circuit, weights.get("circuit"))]


def _mixture(blueprint: Blueprint, weights: Arrays) -> list[Piece]:
    """Once a search has ended, its checkpoint gives all the share to the winner."""
    structure, angles = blueprint.structure, weights["circuit"]
    assert structure
    layouts = list(map(tuple, weights[LAYOUTS].round().astype(int).tolist()))
    if structure.kind == "weighted":
        terms = list(zip(layouts, angles, weights[PREFERENCES][0].tolist(), strict=True))
    else:
        terms = [(one, angles, count / len(layouts)) for one, count in Counter(layouts).items()]
    terms = [term for term in terms if term[2]] or terms[:1]
    is_alone = len(terms) == 1
    return [
        Piece(
            "" if is_alone else f"layout{at}", *_trimmed(structure.space.circuit(one), own), share
        )
        for at, (one, own, share) in enumerate(terms)
    ]


def _trimmed(circuit: Circuit, angles: np.ndarray) -> tuple[Circuit, np.ndarray]:
    """Without the angles of the search's other candidates. The inputs keep their numbers."""
    used: dict[int, int] = {}

    def renumbered(angle: Angle) -> Angle:
        if not isinstance(angle, Weight):
            return angle
        return replace(angle, index=used.setdefault(angle.index, len(used)))

    gates = tuple(replace(g, angles=tuple(map(renumbered, g.angles))) for g in circuit.gates)
    return replace(circuit, gates=gates), angles[list(used)]


def used_readouts(blueprint: Blueprint, circuit: Circuit) -> tuple[tuple[int, ...], ...]:
    """The wires of each readout that the agent reads."""
    core = blueprint.policy_core
    if core is None:
        return ()
    is_whole = blueprint.settings.memory.is_lstm
    return circuit.readout_wires if is_whole else circuit.readout_wires[: core.readouts]
