"""Training as a pure compiled step: state → (state, report), with seeds as the leading axis."""

from typing import NamedTuple

import keras
import numpy as np
from keras import ops

from qrltui.envs.steppers import Stepper

from . import engine, normalizer
from .batches import make_batches
from .blueprint import Blueprint
from .engine import Tensor, Tree, map_tree
from .learners.ppo import PPO, Learning, Numbers
from .model import Model
from .normalizer import Moments, Normalizer
from .optimizers import Adam
from .randomness import Draws, Phase
from .rollout import Episodes, HostEnvs, Trajectory, action_noise, begin, by_seed, collect
from .settings import TRUE_NORM
from .start import Start

# Below this kept norm a seed's norm weight grows, well before the cutoff must be raised.
_COMFORTABLE_NORM = 0.998
_BOOST_GROWTH, _BOOST_DECAY, _MOST_BOOST = 1.5, 0.95, 100.0
# One call reports at most about this many steps, which bounds its buffers.
_STEPS_PER_CALL = 2**17


class State(NamedTuple):
    """Everything that training needs to go on. Every leaf has seeds as its leading axis."""

    seeds: Tensor
    update: Tensor
    episodes: Tensor
    learning: Learning
    normalizer: Normalizer
    norm_boost: Tensor
    """A factor on the weight of −log(kept norm)."""
    envs: Episodes | tuple[()]
    """Empty for host environments, which cannot be saved."""


class Report(NamedTuple):
    """Of one update; `Trainer.advance` stacks several on a new first axis."""

    metrics: dict[str, Tensor]  # each (S,)
    returns: Tensor  # (T, S, E)
    lengths: Tensor  # (T, S, E), 0 where no episode ended
    trace: Trajectory
    """The first environment's steps, without the last axis."""


class Trainer:
    """Trains built-in environments; each call of the compiled step makes several updates."""

    def __init__(
        self,
        blueprint: Blueprint,
        stepper: Stepper | None,
        seeds: list[int],
        numbers: dict[str, list[float]],
        start: Start,
        dtype: str,
    ) -> None:
        self.blueprint, self._stepper, self._dtype = blueprint, stepper, dtype
        self._settings = settings = blueprint.settings
        self._numbers = engine.to_tensors(
            {key: np.array(values, dtype)[:, None] for key, values in numbers.items()}
        )
        self._guards_norm = blueprint.is_photonic and not settings.circuit.fixed_cutoff
        self.capacity = min(
            max(_STEPS_PER_CALL // (len(seeds) * settings.steps_per_update), 1), 256
        )
        keys, zeros = np.array(seeds, np.uint32), np.zeros(len(seeds), np.int32)
        learning = Learning(start.weights, Adam.start(start.weights))
        boost = np.ones((len(seeds), 1), dtype)
        self.state = State(keys, zeros, zeros, learning, start.normalizer, boost, self._begin(keys))

    def build(self, cutoff: int, rows: int) -> None:
        """Compile for this Fock cutoff and these rows in one pass. The state stays as it is."""
        self.model = Model(self.blueprint, self._dtype, cutoff)
        self.batches = make_batches(rows, self._stepper.observations if self._stepper else None)
        self._learner = PPO(self.model, self.batches)
        self._compile()

    def advance(self, updates: int, episode_goal: int) -> tuple[Report, float | None]:
        """Make up to `updates` updates, ending early once every seed has `episode_goal` episodes.

        A rollout in which a seed's mean kept norm is under TRUE_NORM is thrown away, and ends the
        call: then that norm is returned too, `leaking` marks the seeds, and the cutoff must rise.
        """
        limits = np.array([updates, episode_goal], np.int32)
        count, self.state, reports = self._step(self.state, self._numbers, limits)
        reports = map_tree(lambda stack: np.asarray(stack)[: int(count)], reports)
        return self._without_leak(reports)

    def arrays(self) -> dict[str, np.ndarray]:
        """The state by name, for a checkpoint."""
        state = engine.to_numpy(self.state)
        weights, adam = state.learning
        named = self.blueprint.name_weights
        tree = {
            "seeds": state.seeds,
            "weights": named(weights),
            "normalizer": state.normalizer._asdict(),
            "training": {
                "update": state.update,
                "episodes": state.episodes,
                "norm_boost": state.norm_boost,
                "adam_steps": adam.steps,
                "momentum": named(adam.momentum),
                "velocity": named(adam.velocity),
                "envs": self._saved_envs(),
            },
        }
        return {"/".join(path): leaf for path, leaf in keras.tree.flatten_with_path(tree)}

    def restore(self, arrays: dict[str, np.ndarray]) -> None:
        """The inverse of `arrays`."""

        def flat(prefix: str) -> np.ndarray:
            names = self.blueprint.weight_shapes
            return self.blueprint.flatten_weights({n: arrays[f"{prefix}/{n}"] for n in names})

        adam = Adam(
            arrays["training/adam_steps"], flat("training/momentum"), flat("training/velocity")
        )
        self.state = State(
            arrays["seeds"],
            arrays["training/update"],
            arrays["training/episodes"],
            Learning(flat("weights"), adam),
            Normalizer(arrays["normalizer/offset"], arrays["normalizer/scale"]),
            arrays["training/norm_boost"],
            self._restored_envs(arrays),
        )

    def close(self) -> None:
        """Release the environments."""

    def _begin(self, keys: np.ndarray) -> Tree:
        def first_episodes(keys: Tensor) -> Episodes:
            assert self._stepper
            draws = Draws(keys, ops.zeros_like(keys), self._dtype)
            return begin(self._stepper, draws, self._settings.learner.num_envs)

        return engine.compiled(first_episodes)(keys)

    def _saved_envs(self) -> dict[str, np.ndarray]:
        return engine.to_numpy(self.state.envs)._asdict()

    def _restored_envs(self, arrays: dict[str, np.ndarray]) -> Tree:
        return Episodes(*(arrays[f"training/envs/{name}"] for name in Episodes._fields))

    def _compile(self) -> None:
        self._step = engine.compiled(lambda *arguments: self._updates(*arguments))
        self.advance(0, 0)

    def _updates(self, state: State, numbers: Numbers, limits: Tensor) -> Tree:
        def update(carry: Tree) -> Tree:
            state, model = carry[0], self.model
            assert self._stepper
            weights = model.prepare(model.unpack(state.learning.weights, state.normalizer))
            policy = self.batches.reader(
                lambda seen: model.act(weights, seen), state.seeds.shape[0]
            )
            max_steps, draws = self.blueprint.task.max_steps, self._draws(state)
            envs, trajectory = collect(
                self._stepper, max_steps, policy, state.envs, draws, self._noise(state)
            )
            after, report = self._learn(state._replace(envs=envs), trajectory, numbers)
            if not self._guards_norm:
                return (after, carry[1]), report
            is_true = ~ops.any(report.metrics["kept_norm"] < TRUE_NORM)
            kept = map_tree(lambda new, old: ops.where(is_true, new, old), after, state)
            return (kept, is_true), report

        def goes_on(count: Tensor, carry: Tree) -> Tensor:
            return (count < limits[0]) & (ops.min(carry[0].episodes) < limits[1]) & carry[1]

        first = (state, ops.convert_to_tensor(True))
        count, (state, _), reports = engine.repeat(update, first, goes_on, self.capacity)
        return count, state, reports

    def _learn(
        self, state: State, trajectory: Trajectory, numbers: Numbers
    ) -> tuple[State, Report]:
        kept_norm = ops.mean(by_seed(trajectory.decision.kept_norm), axis=2)
        boost = state.norm_boost
        if self._guards_norm:
            boost = ops.where(
                kept_norm < _COMFORTABLE_NORM, boost * _BOOST_GROWTH, boost * _BOOST_DECAY
            )
            boost = ops.clip(boost, 1.0, _MOST_BOOST)
        steps = ops.cast(state.update[:, None], self._dtype) * self._settings.steps_per_update
        decay = numbers["learner.decay_steps"]
        slowdown = ops.where(decay > 0, 1 + steps / decay, ops.ones_like(steps))
        numbers = numbers | {
            "circuit.norm_weight": numbers["circuit.norm_weight"] * boost,
            "learner.learning_rate": numbers["learner.learning_rate"] / slowdown,
        }
        learning, metrics = self._learner.update(
            state.learning, state.normalizer, trajectory, numbers, self._draws(state)
        )
        named = self.model.unpack(learning.weights, state.normalizer).named
        metrics["kept_norm"] = kept_norm[:, 0]
        metrics["output_scale"] = named.get("output_scale", ops.ones_like(kept_norm))[:, 0]
        ended = ops.cast(trajectory.ended, "int32")
        after = state._replace(
            update=state.update + 1,
            episodes=state.episodes + ops.sum(ended, axis=(0, 2)),
            learning=learning,
            norm_boost=boost,
        )
        trace = map_tree(lambda leaf: leaf[..., 0], trajectory)
        lengths = trajectory.episode_length * ended
        return after, Report(metrics, trajectory.episode_return, lengths, trace)

    def _draws(self, state: State) -> Draws:
        return Draws(state.seeds, state.update, self._dtype)

    def _noise(self, state: State) -> Tensor:
        learner, actions = self._settings.learner, self.blueprint.task.num_actions
        return action_noise(self._draws(state), learner.rollout_steps, actions, learner.num_envs)

    def _without_leak(self, reports: Report) -> tuple[Report, float | None]:
        latest = reports.metrics["kept_norm"][-1:]
        self.leaking = (latest < TRUE_NORM).any(axis=0)
        if self._guards_norm and self.leaking.any():
            return map_tree(lambda stack: stack[:-1], reports), float(np.nanmin(latest))
        return reports, None


class HostTrainer(Trainer):
    """Trains any other Gymnasium environment: Python steps it, between compiled calls."""

    # The first normaliser counts as this many observations in the running statistics.
    _PRIOR_COUNT = 512.0

    def _begin(self, keys: np.ndarray) -> Tree:
        settings = self._settings
        self.capacity = 1
        self._envs = HostEnvs(settings.env, keys.tolist(), settings.learner.num_envs, self._dtype)
        self._moments: Moments | None = None
        return ()

    def _saved_envs(self) -> dict[str, np.ndarray]:
        return self._running_moments()._asdict()

    def _restored_envs(self, arrays: dict[str, np.ndarray]) -> Tree:
        self._moments = Moments(*(arrays[f"training/envs/{name}"] for name in Moments._fields))
        return ()

    def _compile(self) -> None:
        model = self.model

        def before_rollout(state: State) -> Tree:
            weights = model.prepare(model.unpack(state.learning.weights, state.normalizer))
            return (state.learning.weights, state.normalizer, weights.circuit), self._noise(state)

        self._before_rollout = engine.compiled(before_rollout)
        self._act = engine.compiled(lambda packed, seen: model.act(model.unpack(*packed), seen))
        self._step = engine.compiled(lambda *arguments: self._learn(*arguments))
        # One throwaway step compiles all three. Training then starts new episodes.
        self._envs.begin(Phase.TRAINING, int(self.state.update[0]))
        packed, noise = self._before_rollout(self.state)
        step = self._envs.step(lambda seen: self._act(packed, seen), np.asarray(noise)[0])
        still = map_tree(lambda leaf: np.repeat(leaf[None], len(noise), axis=0), step)
        self._step(self.state, still, self._numbers)
        self._envs.begin(Phase.TRAINING, int(self.state.update[0]))

    def advance(self, updates: int, episode_goal: int) -> tuple[Report, float | None]:
        packed, noise = self._before_rollout(self.state)
        trajectory = self._envs.collect(lambda seen: self._act(packed, seen), np.asarray(noise))
        after, report = self._step(self.state, trajectory, self._numbers)
        # Returns stay in the host's float64.
        report = engine.to_numpy(report)._replace(returns=trajectory.episode_return)
        reports, leak = self._without_leak(map_tree(lambda leaf: leaf[None], report))
        if leak is None:
            self.state = after
            self._follow(trajectory.state)
        return reports, leak

    def close(self) -> None:
        self._envs.close()

    def _running_moments(self) -> Moments:
        if self._moments is None:
            offset, scale = (np.asarray(column, np.float64) for column in self.state.normalizer)
            return Moments(np.full((len(offset), 1), self._PRIOR_COUNT), offset, scale**-2)
        return self._moments

    def _follow(self, states: np.ndarray) -> None:
        """Only between updates, so that an update sees its rollout as the policy did."""
        settings = self._settings
        if settings.env.normalize and settings.autoencoder.mode != "frozen":
            seen = states.transpose(1, 2, 0, 3).reshape(*states.shape[1:3], -1)
            self._moments = self._running_moments().merged(Moments.of(seen))
            followed = normalizer.follow(self.blueprint.task, self.state.normalizer, self._moments)
            self.state = self.state._replace(normalizer=followed)
