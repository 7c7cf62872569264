"""A team of your own: any PettingZoo parallel environment. In the checkout, train it with

qrltui train --env examples.own_team:parallel_env --set env.kwargs.walkers=3
"""

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

ByAgent = dict[str, Any]


class MeetingEnv(ParallelEnv):
    """Walkers on a line must meet. Each sees its own place, and the mean place of the others.

    A step costs everyone the distance between the outermost two. Meeting ends the episode.
    """

    metadata = {"name": "meeting_v0", "render_modes": ["ansi"]}  # noqa: RUF012
    action_names = ("left", "stay", "right")  # Optional.
    max_cycles = 20  # Optional: tells qrltui of the time limit.

    def __init__(self, walkers: int, render_mode: str | None) -> None:
        self.render_mode = render_mode
        self.possible_agents = [f"walker_{index}" for index in range(walkers)]
        self._views = {agent: spaces.Box(-1, 1, (2,)) for agent in self.possible_agents}
        self._moves = {agent: spaces.Discrete(3) for agent in self.possible_agents}
        self._generator = np.random.default_rng()

    def observation_space(self, agent: str) -> spaces.Box:
        return self._views[agent]

    def action_space(self, agent: str) -> spaces.Discrete:
        return self._moves[agent]

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[ByAgent, ByAgent]:
        if seed is not None:
            self._generator = np.random.default_rng(seed)
        self.agents, self._steps = list(self.possible_agents), 0
        self._places = self._generator.integers(-10, 11, len(self.agents))
        return self._observe(), {agent: {} for agent in self.agents}

    def step(self, actions: ByAgent) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        agents = self.agents
        self._places = np.clip(self._places + [actions[agent] - 1 for agent in agents], -10, 10)
        self._steps += 1
        distance = float(np.ptp(self._places)) / 10
        have_met, is_late = distance == 0, self._steps >= self.max_cycles
        if have_met or is_late:
            self.agents = []
        return (
            self._observe(),
            dict.fromkeys(agents, -distance),
            dict.fromkeys(agents, have_met),
            dict.fromkeys(agents, is_late),
            {agent: {} for agent in agents},
        )

    def render(self) -> str:
        line = ["."] * 21
        for index, place in enumerate(self._places):
            line[place + 10] = str(index % 10)
        return "".join(line)

    def _observe(self) -> ByAgent:
        others = (self._places.sum() - self._places) / (len(self._places) - 1)
        rows = np.stack([self._places, others], axis=1, dtype=np.float32) / 10
        return dict(zip(self.possible_agents, rows, strict=True))


def parallel_env(walkers: int = 2, render_mode: str | None = None) -> MeetingEnv:
    if walkers < 2:
        raise ValueError("a meeting takes two walkers or more")
    return MeetingEnv(walkers, render_mode)
