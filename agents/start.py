"""Where training starts: first weights, and a normaliser fitted to the environment."""

from typing import NamedTuple

import numpy as np
from keras import ops

from qrltui.envs.steppers import PhysicsStepper, Stepper

from . import engine, normalizer
from .actions import make_actions
from .blueprint import Blueprint
from .engine import Tensor
from .initial import initial_weights
from .model import Decision
from .normalizer import Normalizer
from .randomness import Draws, Phase
from .rollout import HostEnvs, begin, by_seed, collect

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
    if divisors := blueprint.settings.env.divide_by:
        fitted = Normalizer(fitted.offset, fitted.scale / divisors)
    elif not blueprint.settings.env.normalize:
        pass
    elif isinstance(stepper, PhysicsStepper):
        fitted = Normalizer(fitted.offset + stepper.centre, fitted.scale / stepper.spread)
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
    """(S, state size, count): the states that a random policy meets, in time order."""
    task, actions = blueprint.task, make_actions(blueprint.task)
    steps, keys = -(-count // _SAMPLED_ENVS), np.array(seeds, np.uint32)
    zeros = np.zeros((len(seeds), actions.outputs, _SAMPLED_ENVS), dtype)

    def draws(keys: Tensor) -> Draws:
        return Draws(keys, ops.zeros_like(keys), dtype, Phase.PRETRAINING)

    def noise(keys: Tensor) -> Tensor:
        return actions.noise(draws(keys), steps, _SAMPLED_ENVS)

    def indifferent(_: Tensor) -> Decision:
        return Decision(zeros, zeros, zeros, zeros)

    def play(keys: Tensor) -> Tensor:
        assert stepper
        first = begin(stepper, draws(keys), _SAMPLED_ENVS)
        return collect(stepper, task, indifferent, first, draws(keys), noise(keys))[1].state

    if stepper:
        states = engine.compiled(play)(keys)
    else:
        envs = HostEnvs(blueprint.settings.env, task, seeds, _SAMPLED_ENVS, dtype)
        envs.begin(Phase.PRETRAINING)
        states = envs.collect(indifferent, np.asarray(engine.compiled(noise)(keys))).state
        envs.close()
    return np.asarray(by_seed(states))[:, :, :count]
