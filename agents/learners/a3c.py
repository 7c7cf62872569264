"""Asynchronous advantage actor-critic: A2C by workers that share one model and one optimiser.

A worker plays and takes its gradient with a copy of its own, applies that gradient to the shared
model, and only then copies the model anew. Here the workers take turns, so each gradient is
stale by one step of every other worker. `ParallelTrainer` runs them as threads instead.
"""

import numpy as np
from keras import ops

from .. import engine
from ..blueprint import Blueprint
from ..engine import Tensor, Tree, map_tree
from ..members import flattened, repeated, to_members
from ..normalizer import Normalizer
from ..randomness import Draws
from ..rollout import Trajectory
from .a2c import A2C
from .learner import Learning, Metrics, Numbers


class A3C(A2C):
    @staticmethod
    def first_memory(
        blueprint: Blueprint, weights: np.ndarray, seeds: list[int]
    ) -> dict[str, np.ndarray]:
        return {"copies": weights[:, None].repeat(blueprint.settings.members, axis=1)}

    def acting_weights(self, learning: Learning) -> Tensor:
        return flattened(learning.memory["copies"])

    def update(
        self,
        learning: Learning,
        normalizer: Normalizer,
        trajectory: Trajectory,
        numbers: Numbers,
        draws: Draws,
    ) -> tuple[Learning, Metrics]:
        """One turn of every worker. No copy changes before its turn, so they work as one batch."""
        seeds, workers, _ = learning.memory["copies"].shape
        turns = draws.counter[:, None] * workers + np.arange(workers, dtype=np.int32)
        results = self.work(
            self.acting_weights(learning),
            repeated(normalizer, workers),
            to_members(trajectory, workers, axis=1),
            repeated(numbers, workers),
            Draws(repeated(draws.seeds, workers), ops.ravel(turns), draws.dtype),
        )

        def by_worker(leaf: Tensor) -> Tensor:
            return ops.swapaxes(ops.reshape(leaf, (seeds, workers, *leaf.shape[1:])), 0, 1)

        def turn(shared: Learning, row: Tree) -> tuple[Learning, Tree]:
            copy, gradient = row
            shared, staleness = self.push(shared, copy, gradient, numbers)
            return shared, (shared.weights, staleness)

        copies, (gradients, metrics) = map_tree(by_worker, (self.acting_weights(learning), results))
        shared, (copies, metrics["staleness"]) = engine.scan(
            turn, learning._replace(memory={}), (copies, gradients)
        )
        means = {name: ops.mean(each, axis=0) for name, each in metrics.items()}
        return shared._replace(memory={"copies": ops.swapaxes(copies, 0, 1)}), means

    def work(
        self,
        copy: Tensor,
        normalizer: Normalizer,
        trajectory: Trajectory,
        numbers: Numbers,
        draws: Draws,
    ) -> tuple[Tensor, Metrics]:
        """A worker's gradient on its own rollout."""
        samples = self.samples(copy, normalizer, trajectory, numbers)
        return self.gradient(copy, normalizer, samples, numbers, draws)

    def push(
        self, shared: Learning, copy: Tensor, gradient: Tensor, numbers: Numbers
    ) -> tuple[Learning, Tensor]:
        """The shared model after a worker's step, and how far the worker's copy was from it."""
        staleness = ops.sqrt(ops.mean(ops.square(shared.weights - copy), axis=1))
        return self.descend(shared, gradient, numbers), staleness
