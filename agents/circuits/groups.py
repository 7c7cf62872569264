"""Rotating the qubits a few at a time, each group by one Kronecker product."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from keras import ops

from ..engine import Tensor
from .qubit_sweep import Move, Reordering
from .rounds import z_signs
from .rows import both_parts, real_form
from .stages import wire_groups


class Groups:
    """`wires` lists each group's qubits. `rates` [2ⁿ, n] turn the qubits' RZ angles into the
    angles of a diagonal, in the order that the amplitudes have when a round reaches it.
    """

    def __init__(self, wires: int, dtype: str) -> None:
        self.wires, self._dtype = wire_groups(wires), dtype
        self.is_single = len(self.wires) == 1
        # Order g lists the basis states with group g's qubits as the highest bits.
        states = np.arange(2**wires).reshape([2 ** len(group) for group in self.wires])
        self._orders = [np.moveaxis(states, axis, 0).ravel() for axis in range(states.ndim)]
        self.rates = (-z_signs(wires)[self._orders[-1]] / 2).astype(dtype)

    def moves(self, entanglers: Reordering, has_phases: bool) -> list[Move]:
        """A round. For a single group, one matrix holds all that lies between two diagonals."""
        phase: list[Move] = ["phase"] if has_phases else []
        if self.is_single:
            return [*phase, "multiply"]
        return [*_visit(self._orders), *phase, *_visit(self._orders[::-1]), entanglers]

    def matrices(self, rotations: Tensor) -> Iterator[Tensor]:
        """For each group, [M, m, m] in real form, from the entries of rotations [n, M, 8]."""
        for group in self.wires:
            yield _kronecker(rotations[group[0] : group[-1] + 1], self._dtype)


def real_entries(matrices: np.ndarray, dtype: str) -> np.ndarray:
    """[..., (part, row, column)], from complex matrices [..., 2, 2]."""
    parts = np.stack([matrices.real, matrices.imag], axis=-3)
    return parts.reshape(*matrices.shape[:-2], 8).astype(dtype)


def entangling(sources: np.ndarray, signs: np.ndarray, dtype: str) -> Reordering:
    """The move for signed permutations of the amplitudes [R, 2ⁿ]."""
    flips = np.tile(signs, 2).astype(dtype) if (signs < 0).any() else None
    return Reordering(both_parts(sources), flips)


def _visit(orders: list[np.ndarray]) -> list[Move]:
    """The moves that rotate each group in turn, from a state in the first order."""
    moves: list[Move] = ["multiply"]
    for old, new in pairwise(orders):
        moves += [Reordering(both_parts(np.argsort(old)[new])[None]), "multiply"]
    return moves


def _kronecker(rotations: Tensor, dtype: str) -> Tensor:
    """[M, 2 · 2ᵏ, 2 · 2ᵏ] in real form, from k rotations [k, M, (part, row, column)].

    A matrix product spreads each rotation's entries to where they belong. Unlike a broadcast, it
    has a gradient that XLA runs quickly.
    """
    count = rotations.shape[0]
    bits = (1 - z_signs(count).T) // 2
    entries = (2 * bits[:, :, None] + bits[:, None, :]).reshape(count, 1, -1)
    spread = (entries == np.arange(4)[:, None]).astype(dtype)
    reals, imaginaries = (ops.unstack(ops.matmul(p, spread)) for p in ops.split(rotations, 2, -1))
    re, im = reals[0], imaginaries[0]
    for a, b in zip(reals[1:], imaginaries[1:], strict=True):
        re, im = re * a - im * b, re * b + im * a
    return real_form(*(ops.reshape(part, (-1, 2**count, 2**count)) for part in (re, im)))
