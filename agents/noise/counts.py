"""How often each outcome comes up in n shots, at a cost that does not depend on n."""

from keras import ops

from ..engine import Tensor, stored
from ..randomness import as_normal

# Below this mean the distribution is summed. More than `_TERMS` then has a chance under 1e-6.
_SMALL_MEAN, _TERMS = 8.0, 25


def multinomial(shots: Tensor, chances: Tensor, uniforms: Tensor) -> Tensor:
    """Counts (S, 2ᵐ, B), from `chances` of that shape and `uniforms` (S, 2ᵐ − 1, B) in (0, 1).

    The shots are dealt between the two halves of the outcomes, then between their halves, and on.
    """
    masses = [chances]
    while (size := masses[-1].shape[1]) > 1:
        masses.append(masses[-1][:, : size // 2] + masses[-1][:, size // 2 :])
    counts = shots + ops.zeros_like(masses[-1])
    for whole, halves in zip(masses[:0:-1], masses[-2::-1], strict=True):
        size = whole.shape[1]
        share = stored(halves[:, :size] / ops.maximum(whole, 1e-30))
        first = stored(binomial(counts, share, uniforms[:, size - 1 : 2 * size - 1]))
        counts = ops.concatenate([first, counts - first], axis=1)
    return counts


def binomial(trials: Tensor, chance: Tensor, uniform: Tensor) -> Tensor:
    """The binomial distribution's quantile at `uniform`, so a small change in `chance` makes a
    small change in the count.
    """
    is_flipped = chance > 0.5
    rare = ops.where(is_flipped, 1 - chance, chance)
    uniform = ops.where(is_flipped, 1 - uniform, uniform)
    summed, expanded = _summed(trials, rare, uniform), _expanded(trials, rare, uniform)
    count = ops.where(trials * rare < _SMALL_MEAN, summed, expanded)
    count = ops.minimum(ops.maximum(count, 0.0), trials)
    return ops.where(is_flipped, trials - count, count)


def _summed(n: Tensor, p: Tensor, uniform: Tensor) -> Tensor:
    """Exact: P(k + 1) = P(k)·(n − k)/(k + 1)·p/q."""
    odds, term = p / (1 - p), ops.exp(n * ops.log1p(-p))
    count = ops.zeros_like(term)
    for k in range(_TERMS):
        uniform = uniform - term
        count = count + ops.cast(uniform > 0, term.dtype)
        term = term * ((n - k) * odds * (1 / (k + 1)))
    return count


def _expanded(n: Tensor, p: Tensor, uniform: Tensor) -> Tensor:
    """The quantile's expansion about the normal one w, to the order 1/σ.

    From a mean of 8 up, its distribution is within 0.001 of the binomial in total variation.
    """
    w, pq = as_normal(uniform), p * (1 - p)
    spread = ops.sqrt(ops.maximum(n * pq, 1.0))
    skew = (2 + 2 * p + (1 - 2 * p) * w * w) / 6
    tails = w * (14 * pq - 2 - (1 + 2 * pq) * w * w) / (72 * spread)
    return ops.floor(n * p + spread * w + skew + tails)
