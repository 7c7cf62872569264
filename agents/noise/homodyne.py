"""Measuring qumodes. The mean of n homodyne shots is drawn as a Gaussian, not shot by shot.

It has the state's own covariance C between the modes, divided by n. That is exact for a Gaussian
state. For others the mean and covariance are exact, and the skewness left out falls as 1/√n.
"""

from keras import ops

from ..circuits.circuit import Circuit
from ..circuits.fock import FockSimulator
from ..engine import Tensor, Tree
from ..randomness import as_normal, keyed_uniform
from .lossy import LossySimulator
from .settings import Levels, NoiseSettings
from .simulator import Expected, NoisySimulator


class NoisyQumodes(NoisySimulator):
    """Gives the first `count` readouts. The law is the lower triangle L with L·Lᵀ = C."""

    def __init__(
        self,
        circuit: Circuit,
        count: int,
        noise: NoiseSettings,
        levels: Levels,
        dtype: str,
        cutoff: int,
        on_gpu: bool = False,
    ) -> None:
        inner = (
            LossySimulator(circuit, levels, cutoff, dtype)
            if noise.is_mixed
            else FockSimulator(circuit, cutoff, dtype, on_gpu)
        )
        super().__init__(inner, levels, dtype)
        self._count = count

    def expect(self, prepared: Tree, inputs: Tensor) -> Expected:
        means, kept_norm, products = self._inner.moments(prepared, inputs, self._count)
        means = means[:, : self._count]
        # A detector sees the normalised state.
        norm = ops.maximum(kept_norm, 1e-12)[:, None]
        centres = means / norm
        covariance = products / norm[:, None] - centres[:, None] * centres[:, :, None]
        factor = _cholesky(ops.stop_gradient(covariance))
        return Expected(means, kept_norm, ops.reshape(factor, (means.shape[0], -1, means.shape[2])))

    def _draw(self, shots: Tensor, means: Tensor, law: Tensor, keys: Tensor) -> Tensor:
        seeds, count, batch = means.shape
        normal = as_normal(keyed_uniform(keys, count))[:, None]
        errors = ops.sum(ops.reshape(law, (seeds, count, count, batch)) * normal, axis=2)
        return means + errors / ops.sqrt(shots)


def _cholesky(matrices: Tensor) -> Tensor:
    """Of [S, m, m, B], with the batch last."""
    columns = []
    for index in range(matrices.shape[1]):
        pivot = ops.maximum(matrices[:, index, None, index], 1e-6)
        columns.append(matrices[:, :, index] / ops.sqrt(pivot))
        matrices = matrices - columns[-1][:, None] * columns[-1][:, :, None]
    return ops.stack(columns, axis=2)
