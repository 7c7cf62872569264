"""Several sets of weights in each seed: A3C's workers, or a population.

The model knows only seeds, so P members of S seeds pass for S·P seeds. Member p has the p-th
stretch of its seed's environments.
"""

from keras import ops

from .engine import Tensor, Tree, map_tree


def to_members(tree: Tree, count: int, axis: int = 0) -> Tree:
    """Leaves go from (S, …, P·E) to (S·P, …, E), with seeds on `axis`."""

    def spread(leaf: Tensor) -> Tensor:
        shape = list(leaf.shape)
        shape[-1] //= count
        moved = ops.moveaxis(ops.reshape(leaf, (*shape[:-1], count, shape[-1])), -2, axis + 1)
        shape[axis] *= count
        return ops.reshape(moved, shape)

    return map_tree(spread, tree) if count > 1 else tree


def to_seeds(tree: Tree, count: int) -> Tree:
    """Leaves go from (S·P, …, E) to (S, …, P·E)."""

    def gather(leaf: Tensor) -> Tensor:
        seeds, (*inner, envs) = leaf.shape[0] // count, leaf.shape[1:]
        moved = ops.moveaxis(ops.reshape(leaf, (seeds, count, *inner, envs)), 1, -2)
        return ops.reshape(moved, (seeds, *inner, count * envs))

    return map_tree(gather, tree) if count > 1 else tree


def repeated(tree: Tree, count: int) -> Tree:
    """Leaves go from (S, …) to (S·P, …), each member getting its seed's."""

    def repeat(leaf: Tensor) -> Tensor:
        seeds, *rest = leaf.shape
        copies = ops.broadcast_to(leaf[:, None], (seeds, count, *rest))
        return ops.reshape(copies, (seeds * count, *rest))

    return map_tree(repeat, tree) if count > 1 else tree


def flattened(weights: Tensor) -> Tensor:
    """From (S, P, weights) to (S·P, weights)."""
    return ops.reshape(weights, (-1, weights.shape[-1]))
