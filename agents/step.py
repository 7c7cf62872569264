"""Training as a pure step to compile: state → (state, report), with seeds as the leading axis."""

from functools import partial
from typing import NamedTuple, cast

from keras import ops

from qrltui.envs.steppers import Stepper

from . import engine
from .actions import exploration
from .batches import Batches
from .blueprint import Blueprint
from .engine import Tensor, Tree, map_tree
from .learners.learner import Learning, Metrics, Numbers, learner_class
from .members import repeated, to_members, to_seeds
from .model import Decision, Model, Weights
from .normalizer import Normalizer
from .randomness import Draws
from .rollout import (
    Episodes,
    Policy,
    Trajectory,
    begin,
    by_seed,
    collect,
    in_whole_episodes,
    shot_keys,
)
from .search import sampling

# Below this kept norm a seed's norm weight grows, well before the cutoff must be raised.
_COMFORTABLE_NORM = 0.998
_BOOST_GROWTH, _BOOST_DECAY, _MOST_BOOST = 1.5, 0.95, 100.0


class State(NamedTuple):
    """Everything that training needs to go on. Every leaf has seeds as its leading axis."""

    seeds: Tensor
    update: Tensor
    episodes: Tensor
    learning: Learning
    normalizer: Normalizer
    norm_boost: Tensor
    """A factor on the weight of −log(kept norm)."""
    envs: Tree
    """The Episodes under way. Empty for host environments, which cannot be saved."""


class Report(NamedTuple):
    """Of one update; `Trainer.advance` stacks several on a new first axis."""

    metrics: dict[str, Tensor]  # each (S,)
    returns: Tensor  # (T, S, E)
    lengths: Tensor  # (T, S, E), 0 where no episode ended
    trace: Trajectory
    """The first environment's steps, without the last axis."""


def new_episodes(blueprint: Blueprint, stepper: Stepper, draws: Draws) -> Episodes:
    return begin(stepper, draws, blueprint.settings.envs_per_seed, blueprint.memory_size)


class Step:
    """`updates` is the whole. Trainers that play on the host compile its parts."""

    def __init__(
        self, model: Model, batches: Batches, stepper: Stepper | None, traced: int | None
    ) -> None:
        """A report's trace holds the first `traced` seeds, or all."""
        self.model, self.blueprint = model, model.blueprint
        self.learner = learner_class(model.blueprint)(model, batches)
        self._settings, self._dtype = model.blueprint.settings, model.dtype
        self._stepper, self._traced = stepper, traced

    def updates(
        self, state: State, numbers: Numbers, count: Tensor, capacity: int
    ) -> tuple[State, Report]:
        """`count` updates on a built-in environment. The reports have `capacity` rows."""

        def update(state: State) -> tuple[State, Report]:
            assert self._stepper
            settings, draws, envs = self._settings, self._draws(state), state.envs
            if settings.method.is_episodic:
                envs = new_episodes(self.blueprint, self._stepper, draws)
            weights = self.acting_weights(state)
            read = self.learner.batches.reader(
                lambda seen: self.model.act(weights, seen),
                state.seeds.shape[0] * settings.members,
                settings.learner.rollout_steps,
            )
            policy = partial(
                self.by_members, lambda seen: self.model.measure(weights, read(seen), seen)
            )
            envs, trajectory = collect(
                self._stepper,
                self.blueprint.task,
                policy,
                envs,
                draws,
                *self.noise(state, numbers),
            )
            return self.learn(state._replace(envs=envs), trajectory, numbers)

        return engine.repeat(update, state, count, capacity)

    def acting_weights(self, state: State) -> Weights:
        flat = self.learner.acting_weights(state.learning)
        normalizer = repeated(state.normalizer, self._settings.members)
        return self.model.prepare(self.model.unpack(flat, normalizer))

    def by_members(self, policy: Policy, states: Tensor) -> Decision:
        """Each member decides for its own environments."""
        members = self._settings.members
        return cast(Decision, to_seeds(policy(to_members(states, members)), members))

    def learn(self, state: State, trajectory: Trajectory, numbers: Numbers) -> tuple[State, Report]:
        learning, metrics = self.learner.update(
            state.learning,
            state.normalizer,
            trajectory,
            self.scheduled(state, numbers),
            self._draws(state),
        )
        return self.conclude(state._replace(learning=learning), trajectory, metrics)

    def scheduled(self, state: State, numbers: Numbers) -> Numbers:
        """The numbers at this point of training."""
        steps = ops.cast(state.update[:, None], self._dtype) * self._settings.steps_per_update
        decay = numbers["learner.decay_steps"]
        slowdown = ops.where(decay > 0, 1 + steps / decay, ops.ones_like(steps))
        return numbers | {
            "circuit.norm_weight": numbers["circuit.norm_weight"] * state.norm_boost,
            "learner.learning_rate": numbers["learner.learning_rate"] / slowdown,
            "evolution.mutation": numbers["evolution.mutation"] / slowdown,
        }

    def conclude(
        self, state: State, trajectory: Trajectory, metrics: Metrics
    ) -> tuple[State, Report]:
        """Count and report an update that `state` has learned from."""
        kept_norm = ops.mean(by_seed(trajectory.decision.kept_norm), axis=2)
        if "critic_norm" in metrics:
            kept_norm = ops.minimum(kept_norm, metrics["critic_norm"][:, None])
        boost = state.norm_boost
        if self.blueprint.guards_norm:
            boost = ops.where(
                kept_norm < _COMFORTABLE_NORM, boost * _BOOST_GROWTH, boost * _BOOST_DECAY
            )
            boost = ops.clip(boost, 1.0, _MOST_BOOST)
        named = self.model.unpack(state.learning.weights, state.normalizer).named
        scales = named.get("output_scale", ops.ones_like(kept_norm))
        scale = ops.mean(ops.reshape(scales, (kept_norm.shape[0], -1)), axis=1)
        metrics = metrics | {"kept_norm": kept_norm[:, 0], "output_scale": scale}
        if sampling.is_under_way(self.blueprint):
            weights = sampling.with_new_layouts(
                self.model, state.learning.weights, self._draws(state)
            )
            state = state._replace(learning=state.learning._replace(weights=weights))
        if self._settings.method.is_episodic:
            is_whole = in_whole_episodes(trajectory, self.blueprint.task.max_steps)
            trajectory = trajectory._replace(ended=trajectory.ended & is_whole)
        ended = ops.cast(trajectory.ended, "int32")
        after = state._replace(
            update=state.update + 1,
            episodes=state.episodes + ops.cast(ops.sum(ended, axis=(0, 2)), "int32"),
            norm_boost=boost,
        )
        metrics["episodes"] = after.episodes
        is_finite = ops.all(ops.isfinite(state.learning.weights), axis=1)
        is_finite &= ops.all(ops.isfinite(trajectory.episode_return), axis=(0, 2))
        metrics["is_finite"] = ops.cast(is_finite, self._dtype)
        trace = map_tree(lambda leaf: leaf[:, : self._traced, ..., 0], trajectory)
        lengths = trajectory.episode_length * ended
        return after, Report(metrics, trajectory.episode_return, lengths, trace)

    def _draws(self, state: State) -> Draws:
        return Draws(state.seeds, state.update, self._dtype)

    def noise(self, state: State, numbers: Numbers) -> tuple[Tensor, Tree]:
        """What picks a rollout's actions, and its shots."""
        shape = self._settings.learner.rollout_steps, self._settings.envs_per_seed
        epsilon, draws = self.learner.epsilon(state.learning, numbers), self._draws(state)
        noise = exploration(self.blueprint, draws, *shape, epsilon)
        return noise, shot_keys(self.blueprint, draws, *shape)
