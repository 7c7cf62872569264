"""The matrix product state of `layers.MatrixProduct`, contracted pairwise.

That takes a few wide steps, where going along the chain would take a narrow one for each input.
"""

import numpy as np
from keras import ops

from .engine import Tensor, stored


def contract(ends: Tensor, sites: Tensor, core: Tensor, values: Tensor) -> Tensor:
    """(S, outputs, B) for values (S, n, B).

    `ends` is (S, 2, 2, χ) and `sites` (S, 2, n − 2, χ, χ), each with A before B on axis 1.
    `core` is (S, outputs, χ, χ).
    """
    seeds, _, batch = values.shape
    outer = ops.stack([values[:, 0], values[:, -1]], axis=1)
    first, last = ops.unstack(_blend(ends, outer[:, :, None]), axis=1)
    chain = _even(_blend(sites, values[:, 1:-1, None, None]))
    # The two halves go side by side, as if they were seeds.
    chain = ops.reshape(chain, (2 * seeds, -1, *chain.shape[2:]))
    while chain.shape[1] > 1:
        pairs = ops.reshape(_even(chain), (2 * seeds, -1, 2, *chain.shape[2:]))
        chain = _times(*ops.unstack(pairs, axis=2))
    before, after = ops.unstack(ops.reshape(chain, (seeds, 2, *chain.shape[2:])), axis=1)
    row, column = _times(first[:, None], before), _times(after, last[:, :, None])
    surround = ops.reshape(row[:, 0, :, None] * column[:, None, :, 0], (seeds, -1, batch))
    return ops.matmul(ops.reshape(core, (seeds, core.shape[1], -1)), surround)


def _blend(pairs: Tensor, values: Tensor) -> Tensor:
    low, high = ops.unstack(pairs[..., None], axis=1)
    return low + values * (high - low)


def _even(chain: Tensor) -> Tensor:
    """Matrices (S, n, χ, χ, B), followed by the identity if n is odd."""
    if chain.shape[1] % 2 == 0:
        return chain
    identity = ops.cast(np.eye(chain.shape[2])[:, :, None], chain.dtype)
    return ops.concatenate([chain, ops.zeros_like(chain[:, :1]) + identity], axis=1)


def _times(left: Tensor, right: Tensor) -> Tensor:
    """The product of matrices (…, rows, columns, B)."""
    pairs = zip(ops.unstack(left, axis=-2), ops.unstack(right, axis=-3), strict=True)
    return stored(sum(a[..., None, :] * b[..., None, :, :] for a, b in pairs))
