"""A matrix product that is quick for the tiny matrices of a rollout's step, too."""

from keras import ops

from .engine import Tensor, stored

_TINY_INNER, _TINY_COLUMNS = 8, 4


def product(left: Tensor, right: Tensor) -> Tensor:
    """left @ right. A tiny one is written out, since calling the library costs more than it."""
    inner = left.shape[-1]
    if inner > _TINY_INNER or right.shape[-1] > _TINY_COLUMNS:
        return ops.matmul(left, right)
    return stored(sum(left[..., k : k + 1] * right[..., k : k + 1, :] for k in range(inner)))
