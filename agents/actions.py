"""From a model's outputs (S, outputs, B) to actions.

An action is a function of the outputs and of noise that was drawn beforehand; with zeros for noise
it is the likeliest. `arrays` is `keras.ops` within a compiled call, and NumPy on the host.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from keras import ops

from qrltui.envs.task import Task

from .blueprint import Blueprint
from .engine import Tensor
from .randomness import Draws, Stream

# Noise of this size outweighs any action value.
_OVERWHELMING = 1e20


class Discrete:
    """The outputs are logits. An action is (S, B) whole numbers."""

    def __init__(self, count: int) -> None:
        self.outputs = count

    def noise(self, draws: Draws, steps: int, envs: int) -> Tensor:
        """(T, S, actions, E)."""
        return ops.swapaxes(draws.gumbel(Stream.ACTION, (steps, self.outputs, envs)), 0, 1)

    def choose(self, arrays: Any, outputs: Tensor, noise: Tensor) -> Tensor:
        best = arrays.argmax(outputs + noise, axis=1)
        return best.astype(np.int32) if arrays is np else ops.cast(best, "int32")

    def for_env(self, arrays: Any, action: Tensor) -> Tensor:
        return action

    def for_gymnasium(self, action: np.ndarray, space: Any) -> list[Any]:
        """An element of `space` for each seed's each environment."""
        return list((action.ravel() + space.start).tolist())

    def of_action(self, per_action: Tensor, action: Tensor) -> Tensor:
        """The entries (S, B) that belong to `action`, which is given in floating point."""
        choices = ops.cast(np.arange(self.outputs)[:, None], action.dtype)
        return ops.sum(per_action * ops.cast(ops.equal(action[:, None], choices), action.dtype), 1)

    def log_probability(self, outputs: Tensor, action: Tensor) -> Tensor:
        return self.of_action(ops.log_softmax(outputs, axis=1), action)

    def entropy(self, outputs: Tensor) -> Tensor:
        log_policy = ops.log_softmax(outputs, axis=1)
        return -ops.sum(ops.exp(log_policy) * log_policy, axis=1)


class Joint(Discrete):
    """A team's actors each choose by their own logits. An action is (S, actors, B).

    Log probabilities add up over the actors, and so do action values.
    """

    def __init__(self, count: int, actors: int) -> None:
        self.outputs, self._actors, self._own = count, actors, Discrete(count // actors)

    def choose(self, arrays: Any, outputs: Tensor, noise: Tensor) -> Tensor:
        apart = arrays.reshape(outputs + noise, (-1, self._own.outputs, outputs.shape[2]))
        return arrays.reshape(
            self._own.choose(arrays, apart, 0), (-1, self._actors, apart.shape[2])
        )

    def for_gymnasium(self, action: np.ndarray, space: Any) -> list[Any]:
        return list(action.swapaxes(1, 2).reshape(-1, self._actors))

    def of_action(self, per_action: Tensor, action: Tensor) -> Tensor:
        return self._total(self._own.of_action, per_action, action)

    def log_probability(self, outputs: Tensor, action: Tensor) -> Tensor:
        return self._total(self._own.log_probability, outputs, action)

    def entropy(self, outputs: Tensor) -> Tensor:
        return self._total(self._own.entropy, outputs)

    def _total(self, of_actor: Callable[..., Tensor], outputs: Tensor, *action: Tensor) -> Tensor:
        batch = outputs.shape[2]
        apart = ops.reshape(outputs, (-1, self._own.outputs, batch))
        each = of_actor(apart, *(ops.reshape(own, (-1, batch)) for own in action))
        return ops.sum(ops.reshape(each, (-1, self._actors, batch)), axis=1)


class Continuous:
    """The outputs are the means and then the log standard deviations of independent Gaussians.

    An action is (S, dimensions, B), on a scale where its bounds are ±1. The environment gets it
    cut to those, and the learner as it was drawn.
    """

    def __init__(self, bounds: tuple[tuple[float, float], ...]) -> None:
        self._bounds, self._size, self.outputs = bounds, len(bounds), 2 * len(bounds)

    def noise(self, draws: Draws, steps: int, envs: int) -> Tensor:
        return ops.swapaxes(draws.normal(Stream.ACTION, (steps, self._size, envs)), 0, 1)

    def choose(self, arrays: Any, outputs: Tensor, noise: Tensor) -> Tensor:
        return outputs[:, : self._size] + arrays.exp(outputs[:, self._size :]) * noise

    def for_env(self, arrays: Any, action: Tensor) -> Tensor:
        share = (arrays.clip(action, -1.0, 1.0) + 1) / 2
        columns = [
            low + (high - low) * share[:, index] for index, (low, high) in enumerate(self._bounds)
        ]
        return arrays.stack(columns, axis=1)

    def for_gymnasium(self, action: np.ndarray, space: Any) -> list[Any]:
        rows = self.for_env(np, action).swapaxes(1, 2).reshape(-1, *space.shape)
        # Rounding may have left a value just outside.
        return list(np.clip(rows.astype(space.dtype), space.low, space.high))

    def log_probability(self, outputs: Tensor, action: Tensor) -> Tensor:
        mean, log_spread = ops.split(outputs, 2, axis=1)
        distance = (action - mean) * ops.exp(-log_spread)
        return -ops.sum(distance * distance / 2 + log_spread + math.log(math.tau) / 2, axis=1)

    def entropy(self, outputs: Tensor) -> Tensor:
        return ops.sum(outputs[:, self._size :] + (1 + math.log(math.tau)) / 2, axis=1)


def make_actions(task: Task) -> Discrete | Continuous:
    if task.is_continuous:
        return Continuous(task.action_bounds)
    return Joint(task.num_actions, task.actors) if task.agents else Discrete(task.num_actions)


def exploration(
    blueprint: Blueprint, draws: Draws, steps: int, envs: int, epsilon: Tensor
) -> Tensor:
    """The noise that the agent trains with. `epsilon` (S, 1) matters only to action values."""
    noise = make_actions(blueprint.task).noise(draws, steps, envs)
    if blueprint.output_kind == "values":
        chances = ops.swapaxes(draws.uniform(Stream.EXPLORE, (steps, 1, envs)), 0, 1)
        return _OVERWHELMING * noise * ops.cast(chances < epsilon[:, :, None], draws.dtype)
    return noise if blueprint.settings.draws_actions else ops.zeros_like(noise)
