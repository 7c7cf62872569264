"""Operations on states [S · rows, B], in the forms that XLA runs quickly on a CPU."""

import numpy as np
from keras import ops

from ..engine import Tensor, gather, stored
from ..products import product


def check_inputs(inputs: Tensor, needed: int) -> None:
    """Compiled code would not notice a missing row of inputs [S, rows, B]."""
    if inputs.shape[1] < needed:
        raise ValueError(f"the circuit reads {needed} inputs, but got {inputs.shape[1]}")


def per_seed(indices: Tensor, seeds: int, rows: int, differ: bool = False) -> Tensor:
    """Indices into [S · rows, B] that pick the same rows from every seed, seed after seed; or,
    if they `differ`, each seed's own rows [S, ·].

    A gather along any axis but the first would transpose the whole state twice.
    """
    offsets = np.arange(seeds, dtype=np.int32)[:, None] * rows
    return ops.reshape(ops.reshape(indices, (seeds if differ else 1, -1)) + offsets, (-1,))


def sum_rows(values: Tensor) -> Tensor:
    """[..., rows, B] → [..., B], as a matrix product."""
    ones = ops.ones((*values.shape[:-2], 1, values.shape[-2]), values.dtype)
    return ops.matmul(ones, values)[..., 0, :]


def real_form(re: Tensor, im: Tensor) -> Tensor:
    """The matrices [[Re, −Im], [Im, Re]], which act on real parts stacked above imaginary parts."""
    return ops.concatenate([ops.concatenate([re, -im], -1), ops.concatenate([im, re], -1)], -2)


def both_parts(sources: np.ndarray) -> np.ndarray:
    """A reordering of amplitudes as one of the rows: real parts, then imaginary parts."""
    return np.concatenate([sources, sources + sources.shape[-1]], axis=-1, dtype=np.int32)


def reorder(state: Tensor, sources: Tensor, signs: Tensor = None) -> Tensor:
    """ψ ← signs · ψ[sources]. The tables are [rows] for every seed, or [S, rows]."""
    rows = sources.shape[-1]
    moved = gather(state, per_seed(sources, state.shape[0] // rows, rows, len(sources.shape) > 1))
    if signs is not None:
        by_seed = ops.reshape(moved, (-1, rows, state.shape[1]))
        moved = ops.reshape(by_seed * signs[..., None], state.shape)
    return stored(moved)


def multiply(matrices: Tensor, state: Tensor) -> Tensor:
    """Cut the state into one [m, columns] piece for each matrix [pieces, m, m], and multiply."""
    pieces = ops.reshape(state, (*matrices.shape[:2], -1))
    return ops.reshape(product(matrices, pieces), state.shape)


def outer(adjoint: Tensor, state: Tensor, shape: tuple[int, ...]) -> Tensor:
    """The gradient of `multiply` in its matrices, which have the given shape."""
    left, right = (ops.reshape(values, (*shape[:2], -1)) for values in (adjoint, state))
    return ops.matmul(left, ops.swapaxes(right, 1, 2))
