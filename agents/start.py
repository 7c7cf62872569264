"""Where training starts: first weights, and a normaliser fitted to the environment."""

from typing import NamedTuple

import numpy as np
from keras import ops

from qrltui.envs.steppers import CartPoleStepper, Stepper

from . import engine, normalizer
from .blueprint import Blueprint
from .engine import Tensor
from .initial import initial_weights
from .model import Decision
from .normalizer import Normalizer
from .randomness import Draws, Phase
from .rollout import HostEnvs, action_noise, begin, by_seed, collect

_SAMPLED_ENVS = 4
_NORMALIZER_SAMPLE = 512


class Start(NamedTuple):
    weights: np.ndarray  # (S, weights)
    normalizer: Normalizer


def cold_start(
    blueprint: Blueprint, stepper: Stepper | None, seeds: list[int], dtype: str
) -> Start:
    task = blueprint.task
    fitted = normalizer.identity(task, len(seeds))
    if not blueprint.settings.env.normalize:
        pass
    elif isinstance(stepper, CartPoleStepper):
        fitted = Normalizer(fitted.offset, fitted.scale / stepper.spread)
    elif stepper:
        shared = normalizer.fit(task, stepper.observations.T[None])
        fitted = Normalizer(*(column.repeat(len(seeds), axis=0) for column in shared))
    else:
        sample = random_states(blueprint, None, seeds, _NORMALIZER_SAMPLE, dtype)
        fitted = normalizer.fit(task, sample)
    start = Start(initial_weights(blueprint, seeds), fitted)
    return engine.map_tree(lambda leaf: leaf.astype(dtype), start)


def random_states(
    blueprint: Blueprint, stepper: Stepper | None, seeds: list[int], count: int, dtype: str
) -> np.ndarray:
    """(S, state size, count): the states that a uniformly random policy meets, in time order."""
    task = blueprint.task
    shape = (-(-count // _SAMPLED_ENVS), task.num_actions, _SAMPLED_ENVS)
    zeros = np.zeros((len(seeds), *shape[1:]), dtype)
    keys = np.array(seeds, np.uint32)

    def draws(keys: Tensor) -> Draws:
        return Draws(keys, ops.zeros_like(keys), dtype, Phase.PRETRAINING)

    def indifferent(_: Tensor) -> Decision:
        return Decision(*[zeros] * len(Decision._fields))

    def play(keys: Tensor) -> Tensor:
        assert stepper
        first, noise = begin(stepper, draws(keys), shape[2]), action_noise(draws(keys), *shape)
        return collect(stepper, task.max_steps, indifferent, first, draws(keys), noise)[1].state

    if stepper:
        states = engine.compiled(play)(keys)
    else:
        envs = HostEnvs(blueprint.settings.env, seeds, shape[2], dtype)
        envs.begin(Phase.PRETRAINING)
        noise = engine.compiled(lambda keys: action_noise(draws(keys), *shape))(keys)
        states = envs.collect(indifferent, np.asarray(noise)).state
        envs.close()
    return np.asarray(by_seed(states))[:, :, :count]
