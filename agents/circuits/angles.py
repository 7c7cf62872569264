"""Many angles at once, each a constant plus a few multiples of weights."""

from collections.abc import Sequence

import numpy as np
from keras import ops

from .. import engine
from ..engine import Tensor
from .circuit import Angle, Input, Weight

# The angle Σ factor · value, as (factor, value) pairs.
AngleSum = Sequence[tuple[float, Angle]]


class AngleMap:
    """The affine map from weights [S, num_weights] to the given sums [len(sums), S].

    Its gradient is the transposed map, so both directions are gathers: XLA's scatter is slow.
    """

    def __init__(self, sums: Sequence[AngleSum], num_weights: int, dtype: str) -> None:
        by_sum: list[list[tuple[float, int]]] = [[] for _ in sums]
        by_weight: list[list[tuple[float, int]]] = [[] for _ in range(num_weights)]
        self._constants = np.zeros((len(sums), 1), dtype)
        for row, terms in enumerate(sums):
            for factor, angle in terms:
                if isinstance(angle, Input):
                    raise ValueError("an input can only be a rotation's angle or a displacement")
                if isinstance(angle, Weight):
                    by_sum[row].append((factor * angle.factor, angle.index))
                    by_weight[angle.index].append((factor * angle.factor, row))
                else:
                    self._constants[row] += factor * angle
        self._forward, self._backward = _padded(by_sum, dtype), _padded(by_weight, dtype)

    def __call__(self, weights: Tensor) -> Tensor:
        seeds, num_weights = weights.shape
        if num_weights == 0:
            return ops.convert_to_tensor(np.repeat(self._constants, seeds, axis=1))
        linear = engine.with_gradient(
            lambda values: (_sparse_product(*self._forward, values), ()),
            lambda _, upstream: (_sparse_product(*self._backward, upstream),),
        )
        return linear(ops.transpose(weights)) + self._constants


def _padded(rows: list[list[tuple[float, int]]], dtype: str) -> tuple[np.ndarray, np.ndarray]:
    shape = (max([1, *map(len, rows)]), len(rows))
    factors, indices = np.zeros(shape, dtype), np.zeros(shape, np.int32)
    for row, terms in enumerate(rows):
        for column, (factor, index) in enumerate(terms):
            factors[column, row], indices[column, row] = factor, index
    return factors, indices


def _sparse_product(factors: np.ndarray, indices: np.ndarray, values: Tensor) -> Tensor:
    return ops.sum(engine.gather(values, indices) * factors[..., None], axis=0)
