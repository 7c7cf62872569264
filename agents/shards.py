"""Using several cores by giving each a share of the seeds.

Our operations are too small for an engine to gain from spreading each over cores. Seeds never
mix, so shares of them can run side by side instead.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from . import engine
from .engine import Tree, map_tree


def count_shards(seeds: int, cores: int) -> int:
    """Shares are equal, so that one compile serves them all."""
    return max(count for count in range(1, min(seeds, cores) + 1) if seeds % count == 0)


def shard(tree: Tree, index: int, shards: int) -> Tree:
    """One share of a tree whose leaves have seeds as their leading axis."""
    return map_tree(lambda leaf: np.split(np.asarray(leaf), shards)[index], tree)


def side_by_side(function: Callable[[Tree], Tree], tree: Tree, shards: int) -> list[Tree]:
    """`function` of each share of `tree`. A compiled call lets go of Python's lock."""
    if shards == 1:
        return [function(tree)]

    def on_cpu(index: int) -> Tree:
        with engine.device_scope("cpu")[0]:
            return engine.to_numpy(function(shard(tree, index, shards)))

    with ThreadPoolExecutor(shards) as pool:
        return list(pool.map(on_cpu, range(shards)))


def joined(trees: list[Tree], axis: int) -> Tree:
    if len(trees) == 1:
        return trees[0]
    return map_tree(lambda *leaves: np.concatenate(leaves, axis), *trees)
