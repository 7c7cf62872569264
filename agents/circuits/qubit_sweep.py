"""Carrying a qubit state through the rounds, and its gradient back.

Every move is unitary, so the backward pass undoes it instead of storing the state before it:
memory does not grow with depth. States are [S · 2 · 2ⁿ, B], real parts above imaginary parts.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
from keras import ops

from .. import engine
from ..engine import Tensor, Tree, gather, stored
from .rows import multiply, outer, reorder


@dataclass(frozen=True)
class Reordering:
    """ψ ← signs[r] · ψ[sources[r]], where r is the round's number or else each seed's choice [S].

    Both tables are [·, 2 · 2ⁿ]. A single row serves every r.
    """

    sources: np.ndarray
    signs: np.ndarray | None = None

    def __call__(self, state: Tensor, number: Tensor) -> Tensor:
        signs = None if self.signs is None else _of_round(self.signs, number)
        return reorder(state, _of_round(self.sources, number), signs)

    def matrices(self, dtype: str) -> np.ndarray:
        """Each row of the tables as a matrix."""
        moved = np.eye(self.sources.shape[1], dtype=dtype)[self.sources]
        return moved if self.signs is None else moved * self.signs[..., None]

    def inverse(self) -> "Reordering":
        targets = np.argsort(self.sources).astype(np.int32)
        signs = None if self.signs is None else np.take_along_axis(self.signs, targets, -1)
        return Reordering(targets, signs)


# "multiply" takes the round's next matrix, and "phase" its diagonal.
Move = Literal["multiply", "phase"] | Reordering

# A sweep of no more moves than this is written out instead of looped.
_MOST_UNROLLED = 12


class Sweep:
    """Makes the same moves in every round. Round r's diagonal is number `patterns[r]`."""

    def __init__(self, moves: Sequence[Move], patterns: np.ndarray, dtype: str) -> None:
        self._moves = moves
        self._moves_back = [m.inverse() if isinstance(m, Reordering) else m for m in moves[::-1]]
        self._patterns = patterns.astype(np.int32)
        self._numbers = np.arange(len(patterns), dtype=np.int32)
        self._loop = (
            engine.unrolled if len(moves) * len(patterns) <= _MOST_UNROLLED else engine.scan
        )
        self._signs = np.array([-1, 1], dtype)[:, None, None]

    def __call__(
        self, start: Tensor, angles: Tensor, matrices: Sequence[Tensor], choices: Tensor = None
    ) -> Tensor:
        """The last state, from the diagonals' angles [patterns, S, 2ⁿ, B] and, for each
        "multiply", matrices [R, S, m, m] that act on the highest bits of the row number.

        `choices` [R, S], floating-point whole numbers, give each seed its own reorderings.
        """
        if choices is None:
            fixed = engine.with_gradient(partial(self._forward, self._numbers), self._backward)
            return fixed(start, angles, *matrices)
        # JAX allows no traced value to reach a hand-written gradient except as an argument.
        chosen = engine.with_gradient(
            lambda choices, *rest: self._forward(ops.cast(choices, "int32"), *rest),
            lambda saved, adjoint: (
                ops.zeros(saved[0].shape, adjoint.dtype),
                *self._backward(saved, adjoint),
            ),
        )
        return chosen(choices, start, angles, *matrices)

    def _forward(
        self, numbers: Tensor, start: Tensor, angles: Tensor, *matrices: Tensor
    ) -> tuple[Tensor, Tree]:
        cos, sin = stored(ops.cos(angles)), stored(ops.sin(angles))

        def advance(state: Tensor, row: Tree) -> tuple[Tensor, Tree]:
            number, pattern, of_round = row
            factors = iter(of_round)
            for move in self._moves:
                if move == "multiply":
                    state = multiply(next(factors), state)
                elif move == "phase":
                    state = self._turn(state, gather(cos, pattern), gather(sin, pattern))
                else:
                    state = move(state, number)
            return state, ()

        state, _ = self._loop(advance, start, (numbers, self._patterns, matrices))
        return state, (numbers, state, cos, sin, matrices)

    def _backward(self, saved: Tree, adjoint: Tensor) -> tuple[Tensor, ...]:
        numbers, state, cos, sin, matrices = saved

        def retreat(carry: Tree, row: Tree) -> tuple[Tree, Tree]:
            (state, adjoint, slopes), (number, pattern, transposes) = carry, row
            inverses = reversed(transposes)
            gradients = []
            for move in self._moves_back:
                if move == "multiply":
                    inverse = next(inverses)
                    state = multiply(inverse, state)
                    gradients.append(outer(adjoint, state, inverse.shape))
                    adjoint = multiply(inverse, adjoint)
                elif move == "phase":
                    slope = gather(slopes, pattern) + _phase_slope(state, adjoint, cos.shape[1:])
                    slopes = engine.write_row(slopes, pattern, slope)
                    state, adjoint = (
                        self._turn(values, gather(cos, pattern), -gather(sin, pattern))
                        for values in (state, adjoint)
                    )
                else:
                    state, adjoint = move(state, number), move(adjoint, number)
            return (state, adjoint, slopes), tuple(reversed(gradients))

        rows = numbers, self._patterns, tuple(ops.swapaxes(m, 2, 3) for m in matrices)
        carry = state, adjoint, ops.zeros_like(cos)
        (_, adjoint, slopes), gradients = self._loop(retreat, carry, rows, reverse=True)
        return adjoint, slopes, *gradients

    def _turn(self, state: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
        parts = ops.reshape(state, (-1, 2, *cos.shape[1:]))
        turned = cos[:, None] * parts + sin[:, None] * self._signs * ops.flip(parts, 1)
        return ops.reshape(stored(turned), state.shape)


def _phase_slope(state: Tensor, adjoint: Tensor, shape: tuple[int, ...]) -> Tensor:
    """Im(ψ* λ) [S, 2ⁿ, B]: the gradient in the angle of each amplitude."""
    state, adjoint = (ops.reshape(values, (-1, 2, *shape[1:])) for values in (state, adjoint))
    return state[:, 0] * adjoint[:, 1] - state[:, 1] * adjoint[:, 0]


def _of_round(table: np.ndarray, number: Tensor) -> Tensor:
    return table[0] if len(table) == 1 else gather(table, number)
