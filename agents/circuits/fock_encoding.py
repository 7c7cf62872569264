"""Displacement by an input: the one photonic gate whose matrix differs from sample to sample."""

import numpy as np
from keras import ops

from ..engine import Tensor, gather, stored
from . import fock_gates
from .rows import sum_rows
from .tiling import Tiling


class Encoding:
    """Acts on states [S · slots, B] that are already in the order of the displaced mode."""

    def __init__(self, tiling: Tiling, dtype: str) -> None:
        self._tiling, self._dtype = tiling, dtype
        table = tiling.block_diagonal(fock_gates.coefficients("Displacement", tiling.cutoff))
        self._table = table.reshape(len(table), -1).T.astype(dtype)
        # A slot holds one more photon than the slot `width` before it, unless it holds none.
        photons = np.repeat(tiling.rows()[0][:, None], 2, axis=1).repeat(tiling.width)
        self._roots = np.sqrt(photons[tiling.width :, None]).astype(dtype)

    def matrices(self, inputs: Tensor) -> Tensor:
        """[tiles, c, c, inputs, S, B] for inputs [S, inputs, B]."""
        cutoff = self._tiling.cutoff
        radii = ops.swapaxes(inputs, 0, 1)
        functions = fock_gates.functions("Displacement", ops.ravel(radii), cutoff, self._dtype)
        matrices = ops.matmul(self._table, ops.transpose(functions))
        return ops.reshape(matrices, (-1, cutoff, cutoff, *radii.shape))

    def apply(self, matrices: Tensor, index: Tensor, state: Tensor, axis: int = 2) -> Tensor:
        """Dψ, or Dᵀψ with `axis` 1. Written column by column, it compiles to a single loop."""
        tiles, cutoff, _, _, seeds, batch = matrices.shape
        tiled = ops.reshape(state, (seeds, tiles, 2, cutoff, self._tiling.width, batch))
        terms = (
            ops.moveaxis(gather(column, index, 2), 2, 0)[:, :, None, :, None]
            * tiled[:, :, :, None, j]
            for j, column in enumerate(ops.unstack(matrices, axis=axis))
        )
        return ops.reshape(stored(sum(terms)), state.shape)

    def pull_back(
        self, matrices: Tensor, inputs: Tensor, index: Tensor, state: Tensor, adjoint: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Dψ, Dᵀλ and the input's gradient λ · D′ψ [S, B].

        D′(r) = a†D − Da − rD. In this order no term needs a level beyond the cutoff.
        """
        displaced, pulled = (
            self.apply(matrices, index, state),
            self.apply(matrices, index, adjoint, 1),
        )
        shape, width = (inputs.shape[0], -1, inputs.shape[2]), self._tiling.width
        before, after, pulled_before, pulled_after = (
            ops.reshape(values, shape) for values in (state, displaced, pulled, adjoint)
        )
        raised = pulled_after[:, width:] * after[:, :-width]
        lowered = pulled_before[:, :-width] * before[:, width:]
        damped = gather(inputs, index, 1) * sum_rows(pulled_after * after)
        return displaced, pulled, sum_rows(self._roots * (raised - lowered)) - damped
