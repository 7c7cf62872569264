"""Evolutionary search, with the population as a batch axis. No gradient is taken.

A member's fitness is its mean return. The best become parents: they live on unchanged, at the
front of the population, and every other member is a random parent plus Gaussian noise. The saved
agent is the parent that does best when it is tried again, so that one lucky score does not decide.
"""

import numpy as np
from keras import ops

from .. import engine
from ..blueprint import Blueprint
from ..engine import Tensor
from ..initial import redrawn
from ..members import flattened
from ..normalizer import Normalizer
from ..randomness import Draws, Stream
from ..rollout import Trajectory, in_whole_episodes
from .learner import Learner, Learning, Metrics, Numbers


class Evolution(Learner):
    @staticmethod
    def first_memory(
        blueprint: Blueprint, weights: np.ndarray, seeds: list[int]
    ) -> dict[str, np.ndarray]:
        members = range(blueprint.settings.members)
        population = [redrawn(blueprint, weights, seeds, member) for member in members]
        return {"population": np.stack(population, axis=1)}

    def acting_weights(self, learning: Learning) -> Tensor:
        return flattened(learning.memory["population"])

    def update(
        self,
        learning: Learning,
        normalizer: Normalizer,
        trajectory: Trajectory,
        numbers: Numbers,
        draws: Draws,
    ) -> tuple[Learning, Metrics]:
        population, kept = learning.memory["population"], self.settings.evolution.parents
        _, members, size = population.shape
        fitness = self._fitness(trajectory)
        # In a tie the earlier member wins, so a parent is replaced only by a better one.
        best, ranking = ops.top_k(fitness, kept)
        # Where nothing tells the members apart, the search must still move.
        is_flat = best[:, :1] <= ops.min(fitness, axis=1, keepdims=True)
        youngest = np.arange(members - kept, members, dtype=np.int32)[None]
        parents = _picked(population, ops.where(is_flat, youngest, ranking))

        noise = draws.normal(Stream.MUTATION, (members - kept, size))
        children = _picked(parents, draws.integers(Stream.PARENT, (members - kept,), kept))
        children += self._mutation(numbers)[:, None] * noise

        retried = ops.argmax(fitness[:, :kept], axis=1)[:, None]
        champion = ops.where(draws.counter[:, None] > 0, ops.cast(retried, "int32"), ranking[:, :1])
        metrics = {
            "best_fitness": best[:, 0],
            "parent_fitness": ops.mean(best, axis=1),
            "mean_fitness": ops.mean(fitness, axis=1),
            "diversity": ops.sqrt(ops.mean(ops.var(population, axis=1), axis=1)),
        }
        return learning._replace(
            weights=_picked(population, champion)[:, 0],
            memory={"population": ops.concatenate([parents, children], axis=1)},
        ), metrics

    def _fitness(self, trajectory: Trajectory) -> Tensor:
        """(S, members)."""
        is_whole = in_whole_episodes(trajectory, self.blueprint.task.max_steps)
        counts = ops.cast(trajectory.ended & is_whole, self.model.dtype)

        def total(steps: Tensor) -> Tensor:
            shape = (steps.shape[1], self.settings.members, -1)
            return ops.sum(ops.reshape(ops.sum(steps, axis=0), shape), axis=2)

        returns = ops.cast(trajectory.episode_return, self.model.dtype)
        return total(counts * returns) / total(counts)

    def _mutation(self, numbers: Numbers) -> Tensor:
        """(S, weights). A decoder has no bearing on fitness, and would only drift."""
        matters = (~self.blueprint.in_groups("decoder")).astype(self.model.dtype)
        return numbers["evolution.mutation"] * self.rate_factors(numbers) * matters


def _picked(members: Tensor, picks: Tensor) -> Tensor:
    """From (S, P, weights) and each seed's own picks (S, n) to (S, n, weights)."""
    seeds, count, _ = members.shape
    rows = picks + count * np.arange(seeds, dtype=np.int32)[:, None]
    return engine.gather(flattened(members), rows)
