"""Carrying a Fock state through the steps, and its gradient back.

One loop serves all steps, so compile time does not grow with the circuit. A step is a gather into
the order of its modes and one batched matrix product, which XLA runs far faster than the same
arithmetic written with broadcasts and sums. States are [S · slots, B].
"""

from itertools import pairwise

import numpy as np
from keras import ops

from .. import engine
from ..engine import Tensor, Tree, gather
from .fock_encoding import Encoding
from .fock_steps import Step
from .rows import multiply, outer, reorder
from .tiling import Tiling


class Sweep:
    """Maps matrices [steps, S · tiles, 2c, 2c] and inputs [S, inputs, B] to the final state.

    The backward pass undoes each beamsplitter. The other steps lose norm and cannot be undone, so
    the forward pass keeps the state that precedes each of them.
    """

    def __init__(self, steps: list[Step], tiling: Tiling, basis: np.ndarray, dtype: str) -> None:
        self._dtype = dtype
        self._encoding = Encoding(tiling, dtype)
        modes = [step.modes for step in steps]
        slots = {key: tiling.slots_of(basis, key) for key in set(modes)}
        self.final_slots = slots[modes[-1]][: len(basis)]
        self._vacuum = (np.arange(tiling.slots) == slots[modes[0]][0, 0]).astype(dtype)

        moves = list(pairwise([modes[0], *modes]))
        distinct = sorted(set(moves))
        self._sources, self._targets = np.empty((2, len(distinct), tiling.slots), np.int32)
        for number, (old, new) in enumerate(distinct):
            self._sources[number, slots[new]] = slots[old]
            self._targets[number, slots[old]] = slots[new]

        lossy = np.array([step.kind != "Beamsplitter" for step in steps])
        self._history_rows = int(lossy.sum()) + 1
        self._plan = {
            "move": np.array([distinct.index(move) for move in moves], np.int32),
            "input": np.array([-1 if s.encodes is None else s.encodes for s in steps], np.int32),
            # Beamsplitters all write row 0 of the history, which is never read.
            "row": (lossy * lossy.cumsum()).astype(np.int32),
        }

    def __call__(self, matrices: Tensor, inputs: Tensor) -> Tensor:
        return engine.with_gradient(self._forward, self._backward)(matrices, inputs)

    def _forward(self, matrices: Tensor, inputs: Tensor) -> tuple[Tensor, Tree]:
        seeds, _, batch = inputs.shape
        displacements = self._encoding.matrices(inputs)

        def advance(carry: Tree, row: Tree) -> tuple[Tree, Tree]:
            (state, history), (matrix, step) = carry, row

            def enter() -> Tensor:
                return _reorder(state, self._sources, step)

            def enter_and_encode() -> Tensor:
                return self._encoding.apply(displacements, step["input"], enter())

            ready = ops.cond(step["input"] < 0, enter, enter_and_encode)
            return (multiply(matrix, ready), engine.write_row(history, step["row"], state)), ()

        vacuum = ops.tile(self._vacuum[:, None], (seeds, batch))
        history = ops.zeros((self._history_rows, *vacuum.shape), self._dtype)
        (state, history), _ = engine.scan(advance, (vacuum, history), (matrices, self._plan))
        return state, (matrices, inputs, displacements, state, history)

    def _backward(self, saved: Tree, adjoint: Tensor) -> tuple[Tensor, Tensor]:
        matrices, inputs, displacements, state, history = saved
        seeds, num_inputs, batch = inputs.shape

        def retreat(carry: Tree, row: Tree) -> tuple[Tree, Tree]:
            (state, adjoint), (transposed, step) = carry, row
            pulled = multiply(transposed, adjoint)

            def finish(previous: Tensor, ready: Tensor, pulled: Tensor, slope: Tensor) -> Tree:
                carry = previous, _reorder(pulled, self._targets, step)
                return carry, (outer(adjoint, ready, transposed.shape), slope)

            def undo() -> Tree:
                ready = multiply(transposed, state)
                return finish(_reorder(ready, self._targets, step), ready, pulled, no_slope)

            def recall() -> Tree:
                previous = gather(history, step["row"])
                ready = _reorder(previous, self._sources, step)
                return finish(previous, ready, pulled, no_slope)

            def recall_and_encode() -> Tree:
                previous = gather(history, step["row"])
                entering = _reorder(previous, self._sources, step)
                encoded = self._encoding.pull_back(
                    displacements, inputs, step["input"], entering, pulled
                )
                return finish(previous, *encoded)

            no_slope = ops.zeros((seeds, batch), self._dtype)
            return ops.cond(
                step["row"] > 0,
                lambda: ops.cond(step["input"] < 0, recall, recall_and_encode),
                undo,
            )

        rows = ops.swapaxes(matrices, 2, 3), self._plan
        _, (matrix_gradients, slopes) = engine.scan(retreat, (state, adjoint), rows, reverse=True)
        uses = (self._plan["input"][:, None] == np.arange(num_inputs)).astype(self._dtype)
        return matrix_gradients, ops.einsum("gw,gsb->swb", uses, slopes)


def _reorder(state: Tensor, table: np.ndarray, step: Tree) -> Tensor:
    return reorder(state, gather(table, step["move"]))
