"""Playing a policy for a number of steps: inside a compiled call, or on the host.

Both kinds of environment give the same Trajectory, so a learner is written once.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from keras import ops

from qrltui.envs.errors import TrainingError
from qrltui.envs.making import make_env
from qrltui.envs.observations import Flattener
from qrltui.envs.settings import EnvSettings
from qrltui.envs.steppers import Stepper
from qrltui.envs.task import Task

from . import engine
from .actions import make_actions
from .blueprint import Blueprint
from .engine import Tensor, Tree, map_tree
from .model import Decision
from .randomness import Draws, Stream

Policy = Callable[[Tensor], Decision]


class Trajectory(NamedTuple):
    """T steps of E environments for each seed. Unless marked, an entry is (T, S, E)."""

    state: Tensor  # (T, S, stored size, E): what the agent saw, what it remembered, its key
    decision: Decision  # each (T, S, features, E)
    action: Tensor
    """If continuous, (T, S, dimensions, E) as drawn: see `actions`."""
    reward: Tensor
    next_state: Tensor
    """Where the step led, even if the episode ended there and a new one began."""
    terminated: Tensor
    ended: Tensor
    """Terminated, or cut off by the time limit."""
    episode_return: Tensor
    """Up to and including this step, as is `episode_length`."""
    episode_length: Tensor


class Episodes(NamedTuple):
    """The episodes that are under way."""

    state: Tensor  # (S, rows, E): the environment's, and below it the agent's memory
    total: Tensor  # (S, E)
    length: Tensor  # (S, E)


def by_seed(steps: Tensor, in_sequence: bool = False) -> Tensor:
    """From (T, S, …, E) to (S, …, T·E); `in_sequence` keeps each environment's steps together."""
    moved = ops.moveaxis(steps, 0, -1 if in_sequence else -2)
    return ops.reshape(moved, (*moved.shape[:-2], steps.shape[0] * steps.shape[-1]))


def in_whole_episodes(trajectory: Trajectory, max_steps: int) -> Tensor:
    """(T, S, E): the steps of episodes that began early enough to be sure to end in the rollout.

    To take every episode that did end would favour short ones.
    """
    steps = trajectory.reward.shape[0]
    began = np.arange(1, steps + 1, dtype=np.int32)[:, None, None] - trajectory.episode_length
    return began <= steps - max_steps


def begin(stepper: Stepper, draws: Draws, envs: int, memory_size: int = 0) -> Episodes:
    state = stepper.reset(draws.uniform(Stream.FIRST_STATE, (stepper.state_size, envs)))
    if memory_size:
        state = ops.pad(state, ((0, 0), (0, memory_size), (0, 0)))
    zeros = ops.zeros_like(state[:, 0])
    return Episodes(state, zeros, ops.cast(zeros, "int32"))


def shot_keys(blueprint: Blueprint, draws: Draws, steps: int, envs: int) -> Tree:
    """For each step's state and for the one it leads to, keys (T, S, 1, E); () with no shots."""
    if not blueprint.has_shots:
        return ()
    return tuple(ops.unstack(ops.transpose(draws.keys((2, steps, 1, envs)), (1, 2, 0, 3, 4))))


def collect(
    stepper: Stepper,
    task: Task,
    policy: Policy,
    now: Episodes,
    draws: Draws,
    noise: Tensor,
    keys: Tree = (),
) -> tuple[Episodes, Trajectory]:
    """One step for each row of `noise`, within a compiled call."""
    actions, max_steps = make_actions(task), task.max_steps
    steps, size, envs = noise.shape[0], stepper.state_size, noise.shape[-1]

    def uniform(stream: Stream, rows: int) -> Tensor:
        return ops.transpose(draws.uniform(stream, (steps, rows, envs)), (1, 0, 2, 3))

    restarts = stepper.reset(uniform(Stream.RESET, size))
    chances = (uniform(Stream.CHANCE, stepper.noise_size),) if stepper.noise_size else ()

    def step(now: Episodes, row: Tree) -> tuple[Episodes, Trajectory]:
        noise, restart, chance, keys = row
        hidden, memory = now.state, ()
        if hidden.shape[1] > size:
            hidden, memory = hidden[:, :size], hidden[:, size:]
        seen = above(ops, stepper.observe(hidden), memory, *keys[:1])
        decision = policy(seen)
        action = actions.choose(ops, decision.logits, noise)
        after, reward, terminated = stepper.step(
            hidden, actions.for_env(ops, action), now.length, *chance
        )
        total, length = now.total + reward, now.length + 1
        ended = terminated | (length >= max_steps) if max_steps else terminated
        restart = above(ops, restart, map_tree(ops.zeros_like, memory))
        following = Episodes(
            ops.where(ended[:, None], restart, above(ops, after, decision.memory)),
            ops.where(ended, ops.zeros_like(total), total),
            ops.where(ended, ops.zeros_like(length), length),
        )
        led_to = above(ops, stepper.observe(after), decision.memory, *keys[1:])
        outcome = reward, led_to, terminated, ended, total, length
        return following, Trajectory(seen, decision._replace(memory=()), action, *outcome)

    return engine.scan(step, now, (noise, restarts, chances, keys))


def above(arrays: Any, rows: Tensor, *below: Tree) -> Tensor:
    """An agent with no memory has () for it."""
    given = [part for part in below if not isinstance(part, tuple)]
    return arrays.concatenate([rows, *given], axis=1) if given else rows


class HostEnvs:
    """Gymnasium environments, `envs` for each seed, stepped by Python."""

    def __init__(
        self,
        settings: EnvSettings,
        task: Task,
        seeds: list[int],
        envs: int,
        dtype: str,
        render: bool = False,
        memory_size: int = 0,
    ) -> None:
        self._blank = np.zeros((len(seeds), memory_size, envs), dtype) if memory_size else ()
        self._seeds, self._shape, self._dtype = seeds, (len(seeds), envs), dtype
        self._envs = [make_env(settings) for _ in range(len(seeds) * envs)]
        self._renders = render and "ansi" in self._envs[0].metadata.get("render_modes", ())
        if self._renders:
            self._envs[0].close()
            self._envs[0] = make_env(settings, render_mode="ansi")
        self._flatten = Flattener(self._envs[0].observation_space, task.parts)
        self._actions, self._space = make_actions(task), self._envs[0].action_space
        self._name = settings.id
        self.frames: list[str] = []
        """The first environment's text at the start and after each step, with `render`."""

    def begin(self, *salt: int) -> None:
        """Start new episodes, whose randomness follows from each seed and `salt`."""
        starts = []
        for index, env in enumerate(self._envs):
            row, column = divmod(index, self._shape[1])
            sequence = np.random.SeedSequence([self._seeds[row], column, *salt])
            starts.append(self._flatten(env.reset(seed=int(sequence.generate_state(1)[0]))[0]))
        self._observations, self._memory = starts, self._blank
        self._total, self._length = np.zeros(self._shape), np.zeros(self._shape, np.int32)
        self.frames = []
        self._render()

    def collect(self, policy: Policy, noise: np.ndarray, keys: Tree = ()) -> Trajectory:
        rows = zip(noise, *map(np.asarray, keys), strict=True)
        steps = [self.step(policy, *row) for row in rows]
        return map_tree(lambda *leaves: np.stack(leaves), *steps)

    def step(self, policy: Policy, noise: np.ndarray, *keys: np.ndarray) -> Trajectory:
        """One step, without the time axis."""
        state = above(np, self._as_state(self._observations), self._memory, *keys[:1])
        *shown, memory, _ = policy(state)
        decision = Decision(*map(np.asarray, shown))
        action = self._actions.choose(np, decision.logits, noise)
        moves = zip(self._envs, self._actions.for_gymnasium(action, self._space), strict=True)
        seen, *outcomes, _ = zip(*[env.step(move) for env, move in moves], strict=True)
        reward, terminated, truncated = (
            np.array(values, kind).reshape(self._shape)
            for values, kind in zip(outcomes, (float, bool, bool), strict=True)
        )
        self._observations = list(map(self._flatten, seen))
        after, ended = self._as_state(self._observations), terminated | truncated
        if not (np.isfinite(after).all() and np.isfinite(reward).all()):
            raise TrainingError(f"'{self._name}' gave an observation or reward that is not finite.")
        self._render()
        for index in np.flatnonzero(ended):
            self._observations[index] = self._flatten(self._envs[index].reset()[0])
        total, length = self._total + reward, self._length + 1
        self._total, self._length = total * ~ended, length * ~ended
        if not isinstance(memory, tuple):
            after, self._memory = above(np, after, memory), np.asarray(memory) * ~ended[:, None]
        after, reward = above(np, after, *keys[1:]), reward.astype(self._dtype)
        return Trajectory(state, decision, action, reward, after, terminated, ended, total, length)

    def close(self) -> None:
        for env in self._envs:
            env.close()

    def _render(self) -> None:
        if self._renders:
            self.frames.append(str(self._envs[0].render()))

    def _as_state(self, observations: list[np.ndarray]) -> np.ndarray:
        rows = np.array(observations, self._dtype).reshape(*self._shape, -1)
        return np.ascontiguousarray(rows.transpose(0, 2, 1))
