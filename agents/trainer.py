"""Training as a pure compiled step: state → (state, report), with seeds as the leading axis."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple, cast

import keras
import numpy as np
from keras import ops

from qrltui.envs.steppers import Stepper

from . import engine
from .actions import exploration
from .batches import make_batches
from .blueprint import Blueprint
from .engine import Tensor, Tree, map_tree
from .learners.learner import Learning, Metrics, Numbers, learner_class
from .lookahead import Lookahead
from .members import repeated, to_members, to_seeds
from .model import Decision, Model, Weights
from .normalizer import Normalizer
from .optimizers import Optimizer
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
from .settings import TRUE_NORM
from .shards import joined, shard, share_out, side_by_side
from .start import Start

# Below this kept norm a seed's norm weight grows, well before the cutoff must be raised.
_COMFORTABLE_NORM = 0.998
_BOOST_GROWTH, _BOOST_DECAY, _MOST_BOOST = 1.5, 0.95, 100.0
# One call reports at most about this many steps, which bounds its buffers.
_STEPS_PER_CALL, _STEPS_PER_GPU_CALL = 2**17, 2**22
_MOST_UPDATES = 2048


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
        self._lookahead: Lookahead | None = None
        self.state = self._first_state(seeds, start)
        self.diverged = np.full(len(seeds), -1)
        """The update in which each seed's numbers ceased to be finite, or −1.

        From then on it keeps the weights that it had before, and its reports mean nothing.
        """

    @property
    def agent(self) -> Start:
        return cast(
            Start, engine.to_numpy(Start(self.state.learning.weights, self.state.normalizer))
        )

    @property
    def episodes(self) -> np.ndarray:
        """How many each seed has ended."""
        return np.asarray(self.state.episodes)

    def start_over(self, seeds: list[int], start: Start) -> None:
        """Begin to train as many other agents, with the step that has been compiled."""
        self.state, self.diverged = self._first_state(seeds, start), np.full(len(seeds), -1)

    def build(
        self,
        cutoff: int,
        rows: int,
        cores: int = 1,
        on_gpu: bool = False,
        traced: int | None = None,
    ) -> None:
        """Compile for this Fock cutoff and these rows in one pass. The state stays as it is.

        Copying from a GPU is slow, so there a report's trace holds only the first `traced` seeds.
        """
        self._traced = traced if on_gpu else None
        self.model = Model(self.blueprint, self._dtype, cutoff, on_gpu)
        table = self._stepper.observations if self._stepper else None
        self.batches = make_batches(
            rows, table, self.blueprint.memory_size, self.blueprint.key_size
        )
        self._learner = learner_class(self.blueprint)(self.model, self.batches)
        seeds, self._cores, self._on_gpu = len(self.state.seeds), cores, on_gpu
        self._shares = np.arange(seeds)[None] if on_gpu else share_out(seeds, cores)
        steps = _STEPS_PER_GPU_CALL if on_gpu else _STEPS_PER_CALL * len(self._shares)
        self.capacity = min(
            max(steps // (seeds * self._settings.steps_per_update), 1), _MOST_UPDATES
        )
        self._compile()

    def advance(self, updates: int, episode_goal: int = 0) -> tuple[Report, np.ndarray | None]:
        """Make `updates` updates, or fewer if every seed then has `episode_goal` episodes.

        A rollout in which a seed's mean kept norm is under TRUE_NORM is thrown away, and ends the
        call: then each seed's norm in it is returned too, and the cutoff must rise. Seeds that
        have diverged count for neither.
        """
        state, reports = self._run(updates)
        is_lost = self._lost(reports)
        norms = np.where(is_lost, 1.0, reports.metrics["kept_norm"])
        made, leak = len(reports.returns), None
        has_goal = is_lost | (reports.metrics["episodes"] >= episode_goal)
        reached = np.flatnonzero(has_goal.all(axis=1) & (episode_goal > 0))
        kept = int(reached[0]) + 1 if len(reached) else made
        # An update in which a seed diverges gets a call of its own, so its last weights are known.
        if len(diverging := np.flatnonzero(is_lost[:, self.diverged < 0].any(axis=1))):
            kept = min(kept, max(int(diverging[0]), 1))
        leaks = np.flatnonzero((norms[:kept] < TRUE_NORM).any(axis=1))
        if self._guards_norm and len(leaks):
            kept, leak = int(leaks[0]), norms[leaks[0]]
        # The step is pure, so a shorter call leads to the state at that very update.
        if kept:
            self._move_to(state if kept == made else self._run(kept)[0], is_lost[:kept])
        return map_tree(lambda stack: stack[:kept], reports), leak

    def arrays(self) -> dict[str, np.ndarray]:
        """The state by name, for a checkpoint."""
        state = engine.to_numpy(self.state)
        weights, optimizer, memory = state.learning
        generates = self._settings.circuit.generates
        tree = {
            "seeds": state.seeds,
            "diverged": self.diverged,
            "weights": self.blueprint.name_weights(weights),
            "generated": engine.to_numpy(self._generated(weights)) if generates else {},
            "normalizer": state.normalizer._asdict(),
            "training": {
                "update": state.update,
                "episodes": state.episodes,
                "norm_boost": state.norm_boost,
                "optimizer": optimizer._asdict(),
                "memory": memory,
                "envs": self._saved_envs(),
            },
        }
        return {"/".join(path): leaf for path, leaf in keras.tree.flatten_with_path(tree)}

    def restore(self, arrays: dict[str, np.ndarray]) -> None:
        """The inverse of `arrays`."""
        named = {name: arrays[f"weights/{name}"] for name in self.blueprint.weight_shapes}
        learning = Learning(
            self.blueprint.flatten_weights(named),
            Optimizer(*(arrays[f"training/optimizer/{name}"] for name in Optimizer._fields)),
            {name: arrays[f"training/memory/{name}"] for name in self.state.learning.memory},
        )
        self.diverged = arrays["diverged"]
        self.state = State(
            arrays["seeds"],
            arrays["training/update"],
            arrays["training/episodes"],
            learning,
            Normalizer(arrays["normalizer/offset"], arrays["normalizer/scale"]),
            arrays["training/norm_boost"],
            self._restored_envs(arrays),
        )

    def close(self) -> None:
        """Release the environments and threads."""
        if self._lookahead:
            self._lookahead.close()

    def _lost(self, reports: Report) -> np.ndarray:
        """(K, S): whether a seed has diverged by the end of each update."""
        is_finite = (reports.metrics["is_finite"] > 0) & (self.diverged < 0)
        # A gradient that overflows is clipped to nothing, and so leaves the weights finite.
        for name in self._settings.metrics:
            if name.endswith("_loss"):
                is_finite &= np.isfinite(reports.metrics[name])
        return np.logical_or.accumulate(~is_finite, axis=0)

    def _move_to(self, state: State, is_lost: np.ndarray) -> None:
        """Seeds never mix, so a lost one stays in the call, and the others' shapes as they are."""
        if (lost := is_lost[-1]).any():
            first = np.asarray(self.state.update) + is_lost.argmax(axis=0)
            self.diverged = np.where(lost & (self.diverged < 0), first, self.diverged)
            weights, normalizer = map_tree(
                lambda old, new: np.where(lost[:, None], old, new),
                self.agent,
                Start(state.learning.weights, state.normalizer),
            )
            learning = state.learning._replace(weights=weights)
            state = state._replace(learning=learning, normalizer=normalizer)
        self.state = state

    def _first_state(self, seeds: list[int], start: Start) -> State:
        keys, zeros = np.array(seeds, np.uint32), np.zeros(len(seeds), np.int32)
        memory = learner_class(self.blueprint).first_memory(self.blueprint, start.weights, seeds)
        learning = Learning(start.weights, Optimizer.start(start.weights), memory)
        boost = np.ones((len(seeds), 1), self._dtype)
        return State(keys, zeros, zeros, learning, start.normalizer, boost, self._begin(keys))

    def _begin(self, keys: np.ndarray) -> Tree:
        return self._first_episodes(keys)

    @cached_property
    def _first_episodes(self) -> Callable[[np.ndarray], Episodes]:
        return engine.compiled(
            lambda keys: self._new_episodes(Draws(keys, ops.zeros_like(keys), self._dtype))
        )

    def _new_episodes(self, draws: Draws) -> Episodes:
        assert self._stepper
        return begin(self._stepper, draws, self._settings.envs_per_seed, self.blueprint.memory_size)

    @cached_property
    def _generated(self) -> Callable[[np.ndarray], Tree]:
        """The weights of a policy that a circuit makes, so that it can run without one."""
        model = Model(self.blueprint, self._dtype, 0)
        team = (self.blueprint.actors,) * (self.blueprint.actors > 1)

        def generate(flat: Tensor) -> Tree:
            made = model.prepare(model.unpack(flat, Normalizer((), ()))).circuit
            return map_tree(lambda leaf: ops.reshape(leaf, (-1, *team, *leaf.shape[1:])), made)

        return engine.compiled(generate)

    def _saved_envs(self) -> dict[str, np.ndarray]:
        return engine.to_numpy(self.state.envs)._asdict()

    def _restored_envs(self, arrays: dict[str, np.ndarray]) -> Tree:
        return Episodes(*(arrays[f"training/envs/{name}"] for name in Episodes._fields))

    def _compile(self) -> None:
        self._step = engine.compiled(lambda *arguments: self._updates(*arguments))
        self._step(*shard((self.state, self._numbers), self._shares[0]), np.array(0, np.int32))
        if self._on_gpu:
            self.close()
            self._lookahead = Lookahead(
                lambda state, count: self._step(state, self._numbers, np.array(count, np.int32))
            )

    def _run(self, updates: int) -> tuple[State, Report]:
        """The state after `updates` more updates, at most `capacity`, and their reports."""
        count = np.array(min(updates, self.capacity), np.int32)
        if self._lookahead:
            results = [self._lookahead(self.state, int(count))]
        else:
            inputs = (self.state, self._numbers)
            results = side_by_side(
                lambda own: self._step(*own, count), inputs, self._shares, self._cores
            )
        states, reports = zip(*results, strict=True)
        made = [map_tree(lambda stack: np.asarray(stack)[:count], own) for own in reports]
        seeds = len(self.state.seeds)
        metrics = joined([own.metrics for own in made], 1, seeds)
        report = Report(metrics, *joined([own[1:] for own in made], 2, seeds))
        return joined(list(states), 0, seeds), report

    def _updates(self, state: State, numbers: Numbers, count: Tensor) -> tuple[State, Report]:
        def update(state: State) -> tuple[State, Report]:
            assert self._stepper
            settings, draws, envs = self._settings, self._draws(state), state.envs
            if settings.method.is_episodic:
                envs = self._new_episodes(draws)
            weights = self._acting_weights(state)
            read = self.batches.reader(
                lambda seen: self.model.act(weights, seen),
                state.seeds.shape[0] * settings.members,
                settings.learner.rollout_steps,
            )
            policy = partial(
                self._by_members, lambda seen: self.model.measure(weights, read(seen), seen)
            )
            envs, trajectory = collect(
                self._stepper,
                self.blueprint.task,
                policy,
                envs,
                draws,
                *self._noise(state, numbers),
            )
            return self._learn(state._replace(envs=envs), trajectory, numbers)

        return engine.repeat(update, state, count, self.capacity)

    def _acting_weights(self, state: State) -> Weights:
        flat = self._learner.acting_weights(state.learning)
        normalizer = repeated(state.normalizer, self._settings.members)
        return self.model.prepare(self.model.unpack(flat, normalizer))

    def _by_members(self, policy: Policy, states: Tensor) -> Decision:
        """Each member decides for its own environments."""
        members = self._settings.members
        return cast(Decision, to_seeds(policy(to_members(states, members)), members))

    def _learn(
        self, state: State, trajectory: Trajectory, numbers: Numbers
    ) -> tuple[State, Report]:
        learning, metrics = self._learner.update(
            state.learning,
            state.normalizer,
            trajectory,
            self._scheduled(state, numbers),
            self._draws(state),
        )
        return self._conclude(state._replace(learning=learning), trajectory, metrics)

    def _scheduled(self, state: State, numbers: Numbers) -> Numbers:
        """The numbers at this point of training."""
        steps = ops.cast(state.update[:, None], self._dtype) * self._settings.steps_per_update
        decay = numbers["learner.decay_steps"]
        slowdown = ops.where(decay > 0, 1 + steps / decay, ops.ones_like(steps))
        return numbers | {
            "circuit.norm_weight": numbers["circuit.norm_weight"] * state.norm_boost,
            "learner.learning_rate": numbers["learner.learning_rate"] / slowdown,
            "evolution.mutation": numbers["evolution.mutation"] / slowdown,
        }

    def _conclude(
        self, state: State, trajectory: Trajectory, metrics: Metrics
    ) -> tuple[State, Report]:
        """Count and report an update that `state` has learned from."""
        kept_norm = ops.mean(by_seed(trajectory.decision.kept_norm), axis=2)
        if "critic_norm" in metrics:
            kept_norm = ops.minimum(kept_norm, metrics["critic_norm"][:, None])
        boost = state.norm_boost
        if self._guards_norm:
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

    def _noise(self, state: State, numbers: Numbers) -> tuple[Tensor, Tree]:
        """What picks a rollout's actions, and its shots."""
        shape = self._settings.learner.rollout_steps, self._settings.envs_per_seed
        epsilon, draws = self._learner.epsilon(state.learning, numbers), self._draws(state)
        noise = exploration(self.blueprint, draws, *shape, epsilon)
        return noise, shot_keys(self.blueprint, draws, *shape)
