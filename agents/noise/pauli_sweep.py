"""Carrying the means of Pauli products through the steps, and their gradient back.

One loop serves all steps. With x the step's input, and W₀, W₁, W₂ acting on the front qubit,

    state ← reordered((W₀ + cos x·W₁ + sin x·W₂)·state)

States are [S · 4ⁿ, B]. A channel cannot be undone, so the forward pass keeps each.
"""

import numpy as np
from keras import ops

from .. import engine
from ..circuits.qubit_sweep import Reordering
from ..circuits.rows import sum_rows
from ..engine import Tensor, Tree, stored
from ..products import product


class PauliSweep:
    """Step t ends with row `numbers[t]` of `moves`."""

    def __init__(self, moves: Reordering, numbers: np.ndarray) -> None:
        self._moves, self._moves_back, self._numbers = moves, moves.inverse(), numbers

    def __call__(self, start: Tensor, angles: Tensor, matrices: Tensor) -> Tensor:
        """The last state, from `angles` [steps, S, B] and `matrices` [steps, S, 12, 4]."""
        return engine.with_gradient(self._forward, self._backward)(start, angles, matrices)

    def _forward(self, start: Tensor, angles: Tensor, matrices: Tensor) -> tuple[Tensor, Tree]:
        def advance(state: Tensor, row: Tree) -> tuple[Tensor, Tensor]:
            number, cos, sin, matrix = row
            fixed, even, odd = _parts(matrix, state)
            turned = stored(ops.reshape(fixed + cos * even + sin * odd, state.shape))
            return self._moves(turned, number), state

        rows = self._numbers, ops.cos(angles)[:, :, None], ops.sin(angles)[:, :, None], matrices
        last, states = engine.scan(advance, start, rows)
        return last, (states, *rows[1:])

    def _backward(self, saved: Tree, adjoint: Tensor) -> tuple[Tensor, ...]:
        def retreat(adjoint: Tensor, row: Tree) -> tuple[Tensor, Tree]:
            number, state, cos, sin, matrix = row
            seeds, (_, even, odd) = matrix.shape[0], _parts(matrix, state)
            pulled = ops.reshape(self._moves_back(adjoint, number), even.shape)
            slope = sum_rows(pulled * (cos * odd - sin * even))
            spread = ops.reshape(
                ops.stack([pulled, cos * pulled, sin * pulled], 1), (seeds, 12, -1)
            )
            of_matrix = ops.matmul(spread, ops.swapaxes(ops.reshape(state, (seeds, 4, -1)), 1, 2))
            before = ops.matmul(ops.swapaxes(matrix, 1, 2), spread)
            return ops.reshape(before, state.shape), (slope, of_matrix)

        first, gradients = engine.scan(retreat, adjoint, (self._numbers, *saved), reverse=True)
        return first, *gradients


def _parts(matrix: Tensor, state: Tensor) -> list[Tensor]:
    """W₀, W₁ and W₂ times the state, each [S, 4ⁿ, B]."""
    seeds = matrix.shape[0]
    parts = product(matrix, ops.reshape(state, (seeds, 4, -1)))
    return list(ops.unstack(ops.reshape(parts, (seeds, 3, -1, state.shape[1])), axis=1))
