"""The tables that say what each option of each step of a space does.

An option is sorted into one round of `circuits/stages.py`, with all its weights after the diagonal.
What comes before the diagonal, and its entanglers, are then fixed, and have few distinct forms.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from ..circuits.angles import AngleSum
from ..circuits.circuit import Circuit
from ..circuits.rounds import signed_permutation, turned, wave_matrices
from ..circuits.stages import (
    AFTER,
    BEFORE,
    WEIGHTS_PER_ROTATION,
    Turn,
    sort_into_stages,
    weights_of,
)
from .space import Gates, Space

Rotation = tuple[Turn, ...]
Item = TypeVar("Item", bound=Hashable)


@dataclass(frozen=True)
class Tables:
    """For R steps of K options on n qubits.

    opening       [R, K]              which of `openings` comes before the diagonal
    openings      [·, n, 2, 2]        a fixed rotation of each qubit
    encodes       [R, K]              whether the diagonal is there
    weights       [R · K · n · 3]     the weights of the rotations after it, or nothing
    wave_matrices [R, K, n, 8, 2, 2]  those rotations, as in `Rounds`
    entangler     [R, K]              which row of `sources` and `signs` ends the step
    sources       [·, 2ⁿ]             ψ ← signs · ψ[sources]
    signs         [·, 2ⁿ]
    """

    opening: np.ndarray
    openings: np.ndarray
    encodes: np.ndarray
    weights: list[AngleSum]
    wave_matrices: np.ndarray
    entangler: np.ndarray
    sources: np.ndarray
    signs: np.ndarray


def tabulate(space: Space) -> Tables:
    shape = len(space.steps), len(space.slots[0])
    rounds = [_round(gates, space.wires) for step in space.steps for gates in step.options]
    before, after, entangling = zip(*rounds, strict=True)
    opening, openings = _distinct(before)
    entangler, entanglers = _distinct(entangling)
    rotations = [rotation for of_wires in after for rotation in of_wires]
    weights: list[AngleSum] = [
        [(1, weight) for weight in weights_of(rotation)[place : place + 1]]
        for rotation in rotations
        for place in range(WEIGHTS_PER_ROTATION)
    ]
    sources, signs = np.stack([signed_permutation(gates, space.wires) for gates in entanglers], 1)
    return Tables(
        opening.reshape(shape),
        np.array([[turned(rotation, [])[0] for rotation in of_wires] for of_wires in openings]),
        np.array([step.encodes for step in space.steps]),
        weights,
        np.reshape(list(map(wave_matrices, rotations)), (*shape, space.wires, -1, 2, 2)),
        entangler.reshape(shape),
        sources,
        signs,
    )


def _round(gates: Gates, wires: int) -> tuple[tuple[Rotation, ...], list[Rotation], Gates]:
    """Each wire's rotation before the diagonal and after it, and the entanglers."""
    stages = sort_into_stages(Circuit(wires, gates, "z"))
    before = [tuple(stages.turns[BEFORE, wire]) for wire in range(wires)]
    after = [tuple(stages.turns[AFTER, wire]) for wire in range(wires)]
    if (stages.input_index < 0).all():
        # Without a diagonal, the earliest stage has taken all the rotations.
        before, after = after, before
    if len(stages.input_index) > 1 or any(map(weights_of, before)):
        raise ValueError("an option is an encoding, rotations and entanglers, in that order")
    return tuple(before), after, tuple(stages.entanglers[0])


def _distinct(items: Sequence[Item]) -> tuple[np.ndarray, list[Item]]:
    """Each item's place among the distinct ones, and those."""
    places: dict[Item, int] = {}
    return np.array([places.setdefault(item, len(places)) for item in items]), list(places)
