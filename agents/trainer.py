"""Holding the state of training: moving it on by compiled steps, saving and restoring it."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import cast

import keras
import numpy as np
from keras import ops

from qrltui.envs.steppers import Stepper

from . import engine
from .batches import make_batches
from .blueprint import Blueprint
from .engine import Tensor, Tree, map_tree
from .learners.learner import Learning, learner_class
from .lookahead import Lookahead
from .model import Model
from .normalizer import Normalizer
from .optimizers import Optimizer
from .randomness import Draws
from .rollout import Episodes
from .settings import TRUE_NORM
from .shards import joined, shard, share_out, side_by_side
from .start import Start
from .step import Report, State, Step, new_episodes

# One call reports at most about this many steps, which bounds its buffers.
_STEPS_PER_CALL, _STEPS_PER_GPU_CALL = 2**17, 2**22
_MOST_UPDATES = 2048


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
        self._settings = blueprint.settings
        self._numbers = {key: np.array(values, dtype)[:, None] for key, values in numbers.items()}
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
        self.model = Model(self.blueprint, self._dtype, cutoff, on_gpu)
        table = self._stepper.observations if self._stepper else None
        self.batches = make_batches(
            rows, table, self.blueprint.memory_size, self.blueprint.key_size
        )
        self._pure = Step(self.model, self.batches, self._stepper, traced if on_gpu else None)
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
        if self.blueprint.guards_norm and len(leaks):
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
        def first(keys: Tensor) -> Episodes:
            assert self._stepper
            draws = Draws(keys, ops.zeros_like(keys), self._dtype)
            return new_episodes(self.blueprint, self._stepper, draws)

        return engine.compiled(first)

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
        self._step = engine.compiled(partial(self._pure.updates, capacity=self.capacity))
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
