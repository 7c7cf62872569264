"""The plain PPO loop of both baselines: Gymnasium environments, NumPy, and an agent's library.

The rollout and the epochs are generators, so that a slow agent can be timed on a part of each.
"""

from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any, NamedTuple, Protocol

import gymnasium
import numpy as np

# qrltui's settings as plain attributes, since a peer's environment does not hold qrltui.
Settings = SimpleNamespace


class Step(NamedTuple):
    observation: np.ndarray
    action: np.ndarray
    log_probability: np.ndarray
    reward: np.ndarray
    ended: np.ndarray


class Samples(NamedTuple):
    observation: np.ndarray
    action: np.ndarray
    log_probability: np.ndarray
    advantage: np.ndarray
    value: np.ndarray
    target: np.ndarray


class Agent(Protocol):
    def probabilities(self, observations: np.ndarray) -> np.ndarray: ...

    def values(self, observations: np.ndarray) -> np.ndarray: ...

    def learn(self, samples: Samples) -> dict[str, list[Any]]:
        """One gradient step. Returns the gradients of each part of the agent."""


class TableEnv(gymnasium.Env):
    """The maze, from qrltui's tables of its moves and pictures."""

    def __init__(self, tables: dict[str, np.ndarray]) -> None:
        self.tables = tables
        self.action_space = gymnasium.spaces.Discrete(tables["reward"].shape[1])
        self.observation_space = gymnasium.spaces.Box(0.0, 1.0, tables["pictures"].shape[1:])

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple:
        super().reset(seed=seed)
        self.state = self.np_random.choice(self.tables["starts"])
        return self.tables["pictures"][self.state], {}

    def step(self, action: int) -> tuple:
        self.state, reward, terminal = (
            self.tables[name][self.state, action] for name in ("next_state", "reward", "terminal")
        )
        return self.tables["pictures"][self.state], reward, terminal, False, {}


def make_envs(settings: Settings, tables: dict[str, np.ndarray]) -> gymnasium.vector.VectorEnv:
    def make() -> gymnasium.Env:
        if tables:
            return gymnasium.wrappers.TimeLimit(TableEnv(tables), settings.env.max_steps)
        return gymnasium.make(settings.env.id, max_episode_steps=settings.env.max_steps)

    mode = gymnasium.vector.AutoresetMode.SAME_STEP
    return gymnasium.vector.SyncVectorEnv([make] * settings.learner.num_envs, autoreset_mode=mode)


class PPO:
    def __init__(self, agent: Agent, envs: gymnasium.vector.VectorEnv, learner: Settings) -> None:
        self.agent, self.envs, self.learner = agent, envs, learner
        self.rng = np.random.default_rng(0)
        self.observation, _ = envs.reset(seed=0)

    def rollout(self) -> Iterator[Step]:
        for _ in range(self.learner.rollout_steps):
            seen = self.observation
            log_policy = np.log(self.agent.probabilities(seen))
            action = np.argmax(log_policy + self.rng.gumbel(size=log_policy.shape), axis=1)
            self.observation, reward, terminated, truncated, _ = self.envs.step(action)
            chosen = log_policy[np.arange(len(action)), action]
            yield Step(seen, action, chosen, reward, terminated | truncated)

    def samples(self, steps: list[Step]) -> Samples:
        """GAE, with the time limit as a true ending. The critic sees the rollout in one batch."""
        rollout = Step(*map(np.stack, zip(*steps, strict=True)))
        seen = np.concatenate([*rollout.observation, self.observation])
        value = self.agent.values(seen).reshape(len(steps) + 1, -1)
        advantage = np.zeros_like(value)
        for now in reversed(range(len(steps))):
            discount = self.learner.gamma * ~rollout.ended[now]
            error = rollout.reward[now] + discount * value[now + 1] - value[now]
            advantage[now] = error + discount * self.learner.gae_lambda * advantage[now + 1]
        advantage, value = advantage[:-1], value[:-1]
        standard = (advantage - advantage.mean()) / max(advantage.std(), 1e-8)
        return Samples(*map(np.concatenate, (*rollout[:3], standard, value, advantage + value)))

    def epochs(self, samples: Samples, minibatch: int) -> Iterator[dict[str, list[Any]]]:
        count = self.learner.num_envs * self.learner.rollout_steps
        for _ in range(self.learner.epochs):
            # The samples of a rollout that was cut short repeat, so that minibatches are full.
            order = self.rng.permutation(count) % len(samples.action)
            for first in range(0, count, minibatch):
                rows = order[first : first + minibatch]
                yield self.agent.learn(Samples(*(column[rows] for column in samples)))
