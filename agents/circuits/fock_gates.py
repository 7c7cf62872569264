"""The real matrices of displacement, squeezing and the beamsplitter, at phase zero.

Below a cutoff c, every entry is exactly a combination of 2c − 1 functions of the gate's parameter:

    Displacement(r)   the Hermite functions h_k(r)
    Beamsplitter(θ)   the waves cos kθ and sin kθ, k < c
    Squeezing(r)      √(cos u) times the same waves of u, where sin u = tanh r

So a matrix is `functions(parameter) @ coefficients`: smooth at zero, bounded term by term, and
right for any size of parameter. These are the exact operators cut to size, so they lose norm.
"""

import math
from functools import cache

import numpy as np
from keras import ops
from numpy.polynomial.hermite import hermgauss

from .. import engine
from ..engine import Tensor


@cache
def coefficients(kind: str, cutoff: int) -> np.ndarray:
    """[2c − 1, c, c, c]: entry (k, m − 1, i, j) is function k's share of ⟨i|gate|j⟩ in a block of
    m states. Levels i and j count the photons in the gate's first mode.
    """
    if kind == "Displacement":
        nodes, weights = _quadrature(2 * cutoff - 1)
        fit = _hermite_functions(nodes, len(nodes)) * weights
        samples = _displacements(nodes, cutoff)
    else:
        nodes = np.linspace(0, 2 * math.pi, 2 * cutoff - 1, endpoint=False)
        rates, shifts = _wave_table(cutoff)
        fit = np.linalg.inv(np.cos(nodes[:, None] * rates - shifts))
        samples = (_squeezings if kind == "Squeezing" else _beamsplitters)(nodes, cutoff)
    return np.broadcast_to(np.tensordot(fit, samples, 1), (len(nodes), cutoff, cutoff, cutoff))


def functions(kind: str, parameters: Tensor, cutoff: int, dtype: str) -> Tensor:
    """[..., 2c − 1] for parameters [...]."""
    parameters = parameters[..., None]
    if kind == "Displacement":
        return _differentiable_hermite_functions(parameters, 2 * cutoff - 1, dtype)
    rates, shifts = (table.astype(dtype) for table in _wave_table(cutoff))
    if kind == "Beamsplitter":
        return ops.cos(parameters * rates - shifts)
    angles = 2 * ops.arctan(ops.tanh(parameters / 2))
    root_of_cosine = ops.exp((math.log(2) + parameters - ops.softplus(2 * parameters)) / 2)
    return root_of_cosine * ops.cos(angles * rates - shifts)


def _differentiable_hermite_functions(points: Tensor, count: int, dtype: str) -> Tensor:
    """Each h_k as a product over its roots: one operation, where the recurrence takes k."""
    slopes, offsets = (table.astype(dtype) for table in _hermite_factors(count + 1))
    ladder = np.diag(np.sqrt(np.arange(1, count + 1) / 2), 1)
    derivative = (ladder - ladder.T)[:, :count].astype(dtype)

    def forward(points: Tensor) -> tuple[Tensor, Tensor]:
        # Sharing the Gaussian among the factors keeps the product from overflowing.
        damping = ops.exp(-points * points / (2 * len(slopes)))[..., None]
        values = ops.prod((points[..., None] * slopes + offsets) * damping, axis=-2)
        return values[..., :count], values

    def backward(values: Tensor, upstream: Tensor) -> tuple[Tensor]:
        return (ops.sum(ops.matmul(values, derivative) * upstream, -1, keepdims=True),)

    return engine.with_gradient(forward, backward)(points)


@cache
def _hermite_factors(count: int) -> tuple[np.ndarray, np.ndarray]:
    """h_k(r) = exp(−r²/2) Π_j (slopes[j, k] r + offsets[j, k])."""
    slopes, offsets = np.zeros((count, count)), np.ones((count, count))
    offsets[-1] = math.pi**-0.25
    for degree in range(1, count):
        slopes[:degree, degree] = np.sqrt(2 / np.arange(1, degree + 1))
        offsets[:degree, degree] = -slopes[:degree, degree] * hermgauss(degree)[0]
    return slopes, offsets


def _wave_table(cutoff: int) -> tuple[np.ndarray, np.ndarray]:
    """Wave k is cos(rates[k] θ − shifts[k])."""
    rates = np.arange(1 - cutoff, cutoff)
    return rates, (rates < 0) * math.pi / 2


def _quadrature(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Nodes and weights that integrate exp(−y²) times a polynomial of degree < 2 count exactly."""
    nodes, weights = hermgauss(count)
    return nodes, weights * np.exp(nodes**2)


def _hermite_functions(points: np.ndarray, count: int) -> np.ndarray:
    """[count, ...]: the wave functions of the number states."""
    values = [np.zeros_like(points), math.pi**-0.25 * np.exp(-(points**2) / 2)]
    for k in range(1, count):
        values.append(math.sqrt(2 / k) * points * values[-1] - math.sqrt(1 - 1 / k) * values[-2])
    return np.stack(values[1:])


def _overlaps(left: np.ndarray, right: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """[samples, 1, c, c]: Σ_y weights[y] h_i(left[sample, y]) h_j(right[sample, y])."""
    bras, kets = (_hermite_functions(points, len(weights)) for points in (left, right))
    return np.einsum("isy,jsy->sij", bras * weights, kets)[:, None]


def _displacements(radii: np.ndarray, cutoff: int) -> np.ndarray:
    nodes, weights = _quadrature(cutoff)
    shifts = radii[:, None] / math.sqrt(2)
    return _overlaps(nodes + shifts, nodes - shifts, weights)


def _squeezings(angles: np.ndarray, cutoff: int) -> np.ndarray:
    """Without the factor √(cos u)."""
    nodes, weights = _quadrature(cutoff)
    cos, sin = np.cos(angles[:, None] / 2), np.sin(angles[:, None] / 2)
    return _overlaps(nodes * (cos - sin), nodes * (cos + sin), weights)


def _beamsplitters(angles: np.ndarray, cutoff: int) -> np.ndarray:
    """exp(θ(a b† − a† b)) on the states |i, m − 1 − i⟩, for each block size m."""
    matrices = np.zeros((len(angles), cutoff, cutoff, cutoff))
    for size in range(1, cutoff + 1):
        levels = np.arange(1, size)
        lowering = np.diag(np.sqrt(levels * (size - levels)), 1)
        rates, vectors = np.linalg.eigh(1j * (lowering - lowering.T))
        turned = vectors * np.exp(-1j * angles[:, None, None] * rates)
        matrices[:, size - 1, :size, :size] = (turned @ vectors.conj().T).real
    return matrices
