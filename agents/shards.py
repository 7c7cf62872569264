"""Using several cores by giving each a share of the seeds.

Our operations are too small for an engine to gain from spreading each over cores. Seeds never
mix, so shares of them can run side by side instead.
"""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from . import engine
from .engine import Tree, map_tree

# A larger share no longer fits in a core's cache.
_MOST_SEEDS = 32


def share_out(seeds: int, cores: int) -> np.ndarray:
    """(shares, size): the seeds that a core takes at a time, as rows of the seed axis.

    Shares are equal, so that one compile serves them all. The last is filled up with repeats,
    which may add a fifth to the work.
    """
    shares = cores * math.ceil(seeds / cores / _MOST_SEEDS)
    sizes = range(math.ceil(seeds / shares), seeds + 1)
    size = next(size for size in sizes if -seeds % size <= seeds / 5)
    return np.resize(np.arange(seeds), (math.ceil(seeds / size), size))


def shard(tree: Tree, share: np.ndarray) -> Tree:
    """One share of a tree whose leaves have seeds as their leading axis."""
    return map_tree(lambda leaf: np.asarray(leaf)[share], tree)


def side_by_side(
    function: Callable[[Tree], Tree], tree: Tree, shares: np.ndarray, cores: int
) -> list[Tree]:
    """`function` of each share of `tree`. A compiled call lets go of Python's lock."""
    if len(shares) == 1:
        return [function(tree)]

    def on_cpu(share: np.ndarray) -> Tree:
        with engine.device_scope("cpu")[0]:
            return engine.to_numpy(function(shard(tree, share)))

    with ThreadPoolExecutor(cores) as pool:
        return list(pool.map(on_cpu, shares))


def joined(trees: list[Tree], axis: int, seeds: int) -> Tree:
    """The shares' results along their seed axis, without the repeats."""
    if len(trees) == 1:
        return trees[0]
    real = (*[slice(None)] * axis, slice(seeds))
    return map_tree(lambda *leaves: np.concatenate(leaves, axis)[real], *trees)
