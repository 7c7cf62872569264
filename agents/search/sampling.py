"""Differentiable search by sampling. Slot i picks operation j with P_ij = softmax_j(α_i).

Each update draws M layouts k. Every other weight follows the mean of their losses L_k, and

    ∇α_i = mean_k (L_k − L̄_k)·(onehot(k_i) − P_i)

where L̄_k is the mean loss of the other layouts.
"""

from collections.abc import Callable

import numpy as np
from keras import ops

from ..batches import Samples
from ..blueprint import Blueprint
from ..engine import Tensor, map_tree
from ..model import Model, Weights
from ..normalizer import Normalizer
from ..randomness import Draws, Stream
from .mixture import MixturePass
from .structure import LAYOUTS, PREFERENCES

Rows = dict[str, Tensor]
# A dropped operation's logit.
DROPPED = -1e4


def is_under_way(blueprint: Blueprint) -> bool:
    return blueprint.settings.search.type == "sampled" and not blueprint.is_settled


def rows_of_layouts(model: Model, weights: Weights, latent: Tensor) -> Rows:
    """Each layout's "outputs" (S, outputs·M, B), and its "log_chance" (S, M, B)."""
    assert isinstance(model.policy, MixturePass)
    (seeds, _, batch), named = latent.shape, weights.named
    outputs = model.policy.outputs_apart(named, weights.circuit, latent)
    options = ops.cast(np.arange(named[PREFERENCES].shape[2]), model.dtype)
    is_picked = ops.cast(ops.equal(named[LAYOUTS][..., None], options), model.dtype)
    log_chance = ops.sum(is_picked * ops.log_softmax(named[PREFERENCES])[:, None], axis=(2, 3))
    return {
        "outputs": ops.reshape(model.with_spread(weights, outputs), (seeds, -1, batch)),
        "log_chance": ops.tile(log_chance[..., None], (1, 1, batch)),
    }


def over_layouts(terms: Callable[[Rows, Samples], Rows], rows: Rows, samples: Samples) -> Rows:
    """The mean of `terms` (S, B) over the layouts. The loss has the gradient above."""
    seeds, count, batch = rows["log_chance"].shape

    def tiled(leaf: Tensor) -> Tensor:
        return ops.concatenate([leaf] * count, axis=-1)

    outputs = ops.reshape(rows["outputs"], (seeds, -1, count * batch))
    each = terms(map_tree(tiled, rows) | {"outputs": outputs}, map_tree(tiled, samples))
    each = {name: ops.reshape(term, (seeds, count, batch)) for name, term in each.items()}
    excess = (each["loss"] - ops.mean(each["loss"], axis=1, keepdims=True)) * count / (count - 1)
    each["loss"] += ops.stop_gradient(excess) * rows["log_chance"]
    return {name: ops.mean(term, axis=1) for name, term in each.items()}


def with_new_layouts(model: Model, flat: Tensor, draws: Draws) -> Tensor:
    """The weights (S, n) for the next update.

    Evenly over the search, each slot drops its least likely operation until two remain. For the
    draw, no other's chance is under half its even share, or over a half.
    """
    settings, named = model.blueprint.settings, model.unpack(flat, Normalizer((), ())).named
    logits, (_, count, slots) = named[PREFERENCES], named[LAYOUTS].shape
    options = logits.shape[2]
    progress = ops.cast(draws.counter, model.dtype) / settings.search_updates
    kept = ops.maximum(options - ops.floor(progress * (options - 1)), 2.0)[:, None, None]
    ranks = ops.cast(ops.argsort(ops.argsort(-logits)), model.dtype)
    logits = ops.where(ranks < kept, logits, DROPPED)
    bounded = ops.log(ops.clip(ops.softmax(logits), 0.5 / options, 0.5))
    noise = draws.gumbel(Stream.LAYOUT, (count, slots, options))
    layouts = ops.argmax(ops.where(ranks < kept, bounded, DROPPED)[:, None] + noise, axis=3)
    named |= {PREFERENCES: logits, LAYOUTS: ops.cast(layouts, model.dtype)}
    return ops.concatenate([ops.reshape(leaf, (flat.shape[0], -1)) for leaf in named.values()], 1)
