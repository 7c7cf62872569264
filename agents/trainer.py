"""Training as a pure compiled step: state → (state, report), with seeds as the leading axis."""

from typing import NamedTuple

import keras
import numpy as np
from keras import ops

from qrltui.envs.steppers import Stepper

from . import engine
from .batches import make_batches
from .blueprint import Blueprint
from .engine import Tensor, Tree, map_tree
from .learners.ppo import PPO, Learning, Numbers
from .model import Model
from .normalizer import Normalizer
from .optimizers import Adam
from .randomness import Draws
from .rollout import Episodes, Trajectory, action_noise, begin, by_seed, collect
from .settings import TRUE_NORM
from .shards import joined, shard, share_out, side_by_side
from .start import Start

# Below this kept norm a seed's norm weight grows, well before the cutoff must be raised.
_COMFORTABLE_NORM = 0.998
_BOOST_GROWTH, _BOOST_DECAY, _MOST_BOOST = 1.5, 0.95, 100.0
# One call reports at most about this many steps, which bounds its buffers.
_STEPS_PER_CALL, _STEPS_PER_GPU_CALL = 2**17, 2**22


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
        self._numbers = {key: np.array(values, dtype)[:, None] for key, values in numbers.items()}
        self._guards_norm = blueprint.is_photonic and not settings.circuit.fixed_cutoff
        keys, zeros = np.array(seeds, np.uint32), np.zeros(len(seeds), np.int32)
        learning = Learning(start.weights, Adam.start(start.weights))
        boost = np.ones((len(seeds), 1), dtype)
        self.state = State(keys, zeros, zeros, learning, start.normalizer, boost, self._begin(keys))

    def build(self, cutoff: int, rows: int, cores: int = 1, on_gpu: bool = False) -> None:
        """Compile for this Fock cutoff and these rows in one pass. The state stays as it is."""
        self.model = Model(self.blueprint, self._dtype, cutoff)
        self.batches = make_batches(rows, self._stepper.observations if self._stepper else None)
        self._learner = PPO(self.model, self.batches)
        seeds = len(self.state.seeds)
        self._shares = share_out(seeds, 1 if on_gpu else cores)
        steps = _STEPS_PER_GPU_CALL if on_gpu else _STEPS_PER_CALL * len(self._shares)
        self.capacity = min(max(steps // (seeds * self._settings.steps_per_update), 1), 256)
        self._compile()

    def advance(self, updates: int, episode_goal: int = 0) -> tuple[Report, np.ndarray | None]:
        """Make `updates` updates, or fewer if every seed then has `episode_goal` episodes.

        A rollout in which a seed's mean kept norm is under TRUE_NORM is thrown away, and ends the
        call: then each seed's norm in it is returned too, and the cutoff must rise.
        """
        state, reports = self._run(updates)
        made, norms, leak = len(reports.returns), reports.metrics["kept_norm"], None
        counts = np.asarray(self.state.episodes) + (reports.lengths > 0).sum((1, 3)).cumsum(0)
        reached = np.flatnonzero(counts.min(axis=1) >= (episode_goal or np.inf))
        kept = int(reached[0]) + 1 if len(reached) else made
        leaks = np.flatnonzero((norms[:kept] < TRUE_NORM).any(axis=1))
        if self._guards_norm and len(leaks):
            kept, leak = int(leaks[0]), norms[leaks[0]]
        # The step is pure, so a shorter call leads to the state at that very update.
        if kept:
            self.state = state if kept == made else self._run(kept)[0]
        return map_tree(lambda stack: stack[:kept], reports), leak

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
        self._step(*shard((self.state, self._numbers), self._shares[0]), np.array(0, np.int32))

    def _run(self, updates: int) -> tuple[State, Report]:
        """The state after `updates` more updates, at most `capacity`, and their reports."""
        count = np.array(min(updates, self.capacity), np.int32)
        inputs = (self.state, self._numbers)
        results = side_by_side(lambda own: self._step(*own, count), inputs, self._shares)
        states, reports = zip(*results, strict=True)
        made = [map_tree(lambda stack: np.asarray(stack)[:count], own) for own in reports]
        seeds = len(self.state.seeds)
        metrics = joined([own.metrics for own in made], 1, seeds)
        report = Report(metrics, *joined([own[1:] for own in made], 2, seeds))
        return joined(list(states), 0, seeds), report

    def _updates(self, state: State, numbers: Numbers, count: Tensor) -> tuple[State, Report]:
        def update(state: State) -> tuple[State, Report]:
            assert self._stepper
            model, seeds = self.model, state.seeds.shape[0]
            weights = model.prepare(model.unpack(state.learning.weights, state.normalizer))
            policy = self.batches.reader(lambda seen: model.act(weights, seen), seeds)
            max_steps, draws = self.blueprint.task.max_steps, self._draws(state)
            envs, trajectory = collect(
                self._stepper, max_steps, policy, state.envs, draws, self._noise(state)
            )
            return self._learn(state._replace(envs=envs), trajectory, numbers)

        return engine.repeat(update, state, count, self.capacity)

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
            episodes=state.episodes + ops.cast(ops.sum(ended, axis=(0, 2)), "int32"),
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
