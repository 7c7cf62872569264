"""Running trained weights: playing whole episodes, and looking inside the agent."""

import itertools
import zlib
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from keras import ops

from qrltui.envs.steppers import Stepper

from . import engine
from .actions import exploration
from .batches import make_batches
from .engine import Tensor, Tree, map_tree
from .model import Decision, Model, Weights
from .randomness import Draws, Phase
from .rollout import Episodes, HostEnvs, Trajectory, above, begin, collect, shot_keys
from .start import Start

# With no time limit, an agent that never ends its episode is cut off here.
LONGEST_EPISODE = 10_000
_STEPS_PER_CALL = 100


class Insight(NamedTuple):
    """Each is (S, n, features)."""

    latent: np.ndarray
    logits: np.ndarray
    value: np.ndarray
    """The critic's, or the highest action value; NaN for an agent with neither."""
    reconstruction: np.ndarray


class Player:
    """Takes weights as an argument, so that one compile serves every checkpoint of a run."""

    def __init__(self, model: Model, stepper: Stepper | None, rows: int) -> None:
        self.model, self._stepper, self._rows = model, stepper, rows
        self._memory_size = model.blueprint.memory_size
        table = stepper.observations if stepper else None
        self.batches = make_batches(rows, table, self._memory_size, model.blueprint.key_size)
        self.frames: list[str] = []
        """The environment's own text for the last episode played with `render`."""
        self.levels: Tree = ()
        """`Levels` for episodes, in place of the model's own. New values need no new compile."""

    def inspect(self, agent: Start, observations: np.ndarray) -> Insight:
        """`observations` is (S, n, size). An agent with memory sees each as an episode's first.

        Readouts are the exact means, even with shots.
        """
        count = observations.shape[1]
        padded = np.pad(observations, ((0, 0), (0, -count % self._rows), (0, 0)), "edge")
        pieces = np.split(padded.astype(self.model.dtype), padded.shape[1] // self._rows, axis=1)
        results = [self._inspect(agent, piece) for piece in pieces]
        return map_tree(lambda *leaves: np.concatenate(leaves, axis=1)[:, :count], *results)

    def decider(self, agent: Start) -> Callable[[np.ndarray], Decision]:
        """A quick function of the model's inputs (S, rows, B), which with shots end in a key.

        The weights are built in, unless there are `levels`.
        """
        if levels := self.levels:
            prepare, respond = self._under_levels
            return partial(respond, prepare(agent, levels), engine.to_tensors(levels))
        weights = engine.to_tensors(engine.compiled(self._prepared)(agent))
        return engine.compiled(lambda observations: self.model.respond(weights, observations))

    def predictor(self, agent: Start) -> Callable[[np.ndarray], Tensor]:
        """The same, for just the logits and below them the new memory. It draws the keys."""
        weights = engine.to_tensors(engine.compiled(self._prepared)(agent))

        def predict(inputs: Tensor) -> Tensor:
            decision = self.model.respond(weights, inputs)
            return above(ops, decision.logits, decision.memory)

        if not self.model.blueprint.has_shots:
            return engine.compiled(predict)
        # Each agent has shots of its own, and each call new ones.
        seeds = np.array([zlib.crc32(own.tobytes()) for own in agent.weights], np.uint32)

        def with_keys(inputs: Tensor, counter: Tensor) -> Tensor:
            draws = Draws(seeds, counter, self.model.dtype, Phase.PREDICTING)
            return predict(above(ops, inputs, draws.keys((1, inputs.shape[2]))))

        calls, sample = itertools.count(), engine.compiled(with_keys)
        return lambda inputs: sample(inputs, np.full(len(seeds), next(calls) % 2**32, np.uint32))

    def episodes(
        self,
        agent: Start,
        seeds: list[int],
        envs: int,
        sample: bool,
        render: bool = False,
        scores_only: bool = False,
    ) -> Callable[[int], Trajectory]:
        """A function that plays a wave: until each of `envs` environments has ended an episode.

        A wave's number picks its random starts and draws. Steps after an ending belong to later
        episodes. With `scores_only` no observation is kept, and of a decision only its kept norm:
        a wave of pictures would take gigabytes.
        """
        keys = np.array(seeds, np.uint32)
        noise_scale = np.array(sample, self.model.dtype)
        decide = None if self._stepper else self.decider(agent)

        def play(wave: int) -> Trajectory:
            # Each call of a wave has a counter of its own.
            first = np.full(
                len(seeds), wave * (LONGEST_EPISODE // _STEPS_PER_CALL) % 2**32, np.uint32
            )
            if decide:
                pieces = self._host_steps(decide, keys, first, envs, noise_scale, render)
            else:
                pieces = self._compiled_steps(agent, keys, first, envs, noise_scale)
            played, steps = [], 0
            has_ended = np.zeros((len(seeds), envs), bool)
            for piece in pieces:
                played.append(_scores(piece) if scores_only else piece)
                has_ended, steps = has_ended | piece.ended.any(axis=0), steps + len(piece.ended)
                if has_ended.all() or steps >= (self._max_steps or LONGEST_EPISODE):
                    break
            return map_tree(lambda *leaves: np.concatenate(leaves), *played)

        return play

    def _compiled_steps(
        self,
        agent: Start,
        keys: np.ndarray,
        counter: np.ndarray,
        envs: int,
        noise_scale: np.ndarray,
    ) -> Iterator[Trajectory]:
        now = self._begin(keys, counter, np.zeros(envs))
        while True:
            now, trajectory = self._collect(agent, now, keys, counter, noise_scale, self.levels)
            counter = counter + np.uint32(1)
            yield engine.to_numpy(trajectory)

    def _host_steps(
        self,
        decide: Callable[[np.ndarray], Decision],
        keys: np.ndarray,
        counter: np.ndarray,
        envs: int,
        noise_scale: np.ndarray,
        render: bool,
    ) -> Iterator[Trajectory]:
        settings, task = self.model.blueprint.settings.env, self.model.blueprint.task
        dtype, seeds = self.model.dtype, keys.tolist()
        host = HostEnvs(settings, task, seeds, envs, dtype, render, self._memory_size)
        host.begin(Phase.PLAYING, int(counter[0]))
        self.frames = host.frames
        try:
            while True:
                noise, shots = engine.to_numpy(self._noise(keys, counter, np.zeros(envs)))
                for row in zip(noise * noise_scale, *shots, strict=True):
                    yield map_tree(lambda leaf: leaf[None], host.step(decide, *row))
                counter = counter + np.uint32(1)
        finally:
            host.close()

    @property
    def _max_steps(self) -> int:
        return self.model.blueprint.task.max_steps

    def _prepared(self, agent: Start) -> Weights:
        return self.model.prepare(self.model.unpack(*agent))

    def _draws(self, keys: Tensor, counter: Tensor) -> Draws:
        return Draws(keys, counter, self.model.dtype, Phase.PLAYING)

    def _action_noise(self, keys: Tensor, counter: Tensor, per_env: Tensor) -> tuple[Tensor, Tree]:
        """With the shots' keys. `per_env` only gives the number of environments, as a shape."""
        blueprint, draws = self.model.blueprint, self._draws(keys, counter)
        epsilon = np.full((1, 1), blueprint.settings.dqn.epsilon_end, self.model.dtype)
        rollout = blueprint, draws, _STEPS_PER_CALL, per_env.shape[-1]
        return exploration(*rollout, epsilon), shot_keys(*rollout)

    @cached_property
    def _under_levels(self) -> tuple[Callable[..., Weights], Callable[..., Decision]]:
        def prepare(agent: Start, levels: Tree) -> Weights:
            return self.model.under(levels).prepare(self.model.unpack(*agent))

        def respond(weights: Weights, levels: Tree, inputs: Tensor) -> Decision:
            return self.model.under(levels).respond(weights, inputs)

        return engine.compiled(prepare), engine.compiled(respond)

    @cached_property
    def _noise(self) -> Callable[..., Tensor]:
        return engine.compiled(self._action_noise)

    @cached_property
    def _begin(self) -> Callable[..., Episodes]:
        def first_episodes(keys: Tensor, counter: Tensor, per_env: Tensor) -> Episodes:
            assert self._stepper
            draws = self._draws(keys, counter)
            return begin(self._stepper, draws, per_env.shape[0], self._memory_size)

        return engine.compiled(first_episodes)

    @cached_property
    def _collect(self) -> Callable[..., Tree]:
        def play(
            agent: Start, now: Episodes, keys: Tensor, counter: Tensor, scale: Tensor, levels: Tree
        ) -> Tree:
            assert self._stepper
            model = self.model.under(levels)
            weights = model.prepare(model.unpack(*agent))
            read = self.batches.reader(partial(model.act, weights), keys.shape[0], _STEPS_PER_CALL)

            def policy(seen: Tensor) -> Decision:
                return model.measure(weights, read(seen), seen)

            noise, shots = self._action_noise(keys, counter, now.total)
            task, draws = model.blueprint.task, self._draws(keys, counter)
            return collect(self._stepper, task, policy, now, draws, scale * noise, shots)

        return engine.compiled(play)

    @cached_property
    def _inspect(self) -> Callable[..., Insight]:
        def look(agent: Start, rows: Tensor) -> Insight:
            model, weights = self.model, self._prepared(agent)
            observations = ops.transpose(rows, (0, 2, 1))
            latent = model.encode(weights, observations)[0]
            decision = model.decide(weights, latent, model.context(weights, observations))
            each = (rows.shape[0], model.blueprint.actors, -1, rows.shape[1])
            value = ops.sum(ops.max(ops.reshape(decision.logits, each), axis=2), 1, keepdims=True)
            if model.blueprint.settings.has_critic:
                value = model.value(model.prepare_critic(weights), observations, decision)[0]
            elif model.blueprint.output_kind != "values":
                value = value * np.nan
            rebuilt = model.reconstruct(weights, latent)
            columns = Insight(decision.latent, decision.logits, value, rebuilt)
            return map_tree(lambda column: ops.transpose(column, (0, 2, 1)), columns)

        return engine.compiled(look)


def _scores(steps: Trajectory) -> Trajectory:
    decision = Decision((), (), (), steps.decision.kept_norm)
    return steps._replace(state=(), next_state=(), decision=decision)
