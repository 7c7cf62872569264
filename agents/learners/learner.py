"""What the trainer asks of a learner. `catalog` lists them."""

from importlib import import_module
from typing import NamedTuple

import numpy as np
from keras import ops

from ..actions import make_actions
from ..batches import Batches
from ..blueprint import Blueprint
from ..engine import Tensor
from ..model import Model
from ..normalizer import Normalizer
from ..optimizers import Optimizer
from ..randomness import Draws
from ..rollout import Trajectory, by_seed

# The `per_seed` settings by dotted key, each (S, 1).
Numbers = dict[str, Tensor]
# Each (S,).
Metrics = dict[str, Tensor]
# The setting that holds each group's factor on the rate.
_FACTORS = {
    "encoder": "learner.encoder_rate",
    "decoder": "learner.encoder_rate",
    "input_weights": "learner.input_rate",
    "output_scale": "learner.output_rate",
    "head": "learner.output_rate",
    "memory": "memory.rate",
    "structure": "search.rate",
}


class Learning(NamedTuple):
    weights: Tensor
    """(S, weights): the agent that is saved."""
    optimizer: Optimizer
    memory: dict[str, Tensor]
    """Whatever else the learner keeps, with seeds as the leading axis."""


class Learner:
    def __init__(self, model: Model, batches: Batches) -> None:
        self.model, self.batches, self.blueprint = model, batches, model.blueprint
        self.settings, self.actions = model.blueprint.settings, make_actions(model.blueprint.task)

    @staticmethod
    def first_memory(
        blueprint: Blueprint, weights: np.ndarray, seeds: list[int]
    ) -> dict[str, np.ndarray]:
        return {}

    def acting_weights(self, learning: Learning) -> Tensor:
        """(S·members, weights)."""
        return learning.weights

    def epsilon(self, learning: Learning, numbers: Numbers) -> Tensor:
        """(S, 1): the chance of a random action, if the outputs are action values."""

    def update(
        self,
        learning: Learning,
        normalizer: Normalizer,
        trajectory: Trajectory,
        numbers: Numbers,
        draws: Draws,
    ) -> tuple[Learning, Metrics]:
        """Learn from one rollout. `draws.counter` numbers the update."""
        raise NotImplementedError

    def batched(self, steps: Tensor) -> Tensor:
        """From (T, S, …, E) to samples (S, …, T·E), in which no window is torn apart."""
        return by_seed(steps, in_sequence=self.settings.window > 1)

    def rate_factors(self, numbers: Numbers) -> Tensor:
        """(S, weights): each weight's factor on the rate."""
        blueprint, dtype = self.blueprint, self.model.dtype
        factors = ops.convert_to_tensor((~blueprint.in_groups(*_FACTORS)).astype(dtype)[None])
        for group, key in _FACTORS.items():
            if blueprint.parameters[group]:
                factors += numbers[key] * blueprint.in_groups(group).astype(dtype)
        return factors * self.is_free()

    def is_free(self) -> np.ndarray:
        """(weights,): 1 for those that may change, and 0 for the others."""
        return (~self.blueprint.in_groups(*self.blueprint.held_groups)).astype(self.model.dtype)


def learner_class(blueprint: Blueprint) -> type[Learner]:
    module, name = blueprint.settings.method.implementation.split(".")
    found: type[Learner] = getattr(import_module(f"{__package__}.{module}"), name)
    return found
