"""Our teams as PettingZoo parallel environments."""

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from .drones import Drones
from .offloading import Offloading
from .rules import USUAL_AGENTS, TeamRules

ByAgent = dict[str, Any]


class RulesEnv(ParallelEnv):
    """Every agent gets the same reward, and all are cut off after `max_cycles` steps, unless 0."""

    def __init__(
        self,
        rules_class: type[TeamRules],
        agents: int = USUAL_AGENTS,
        max_cycles: int = 30,
        render_mode: str | None = None,
    ) -> None:
        self._rules = rules = rules_class(agents)
        self.max_cycles, self.render_mode = max_cycles, render_mode
        self.metadata = {"name": f"{type(rules).__name__.lower()}_v0", "render_modes": []}
        self.possible_agents = [f"{rules.role}_{index}" for index in range(agents)]
        self.agents: list[str] = []
        self.action_names = rules.action_names
        low, high = np.float32([rules.low, rules.high])[:, : len(rules.views)]  # type: ignore
        self.observation_spaces = {one: spaces.Box(low, high) for one in self.possible_agents}
        choices = len(rules.action_names)
        self.action_spaces = {one: spaces.Discrete(choices) for one in self.possible_agents}
        self._generator = np.random.default_rng()

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[ByAgent, ByAgent]:
        if seed is not None:
            self._generator = np.random.default_rng(seed)
        self.agents, self._elapsed = list(self.possible_agents), 0
        self._state = self._rules.reset(self._generator.random((self._rules.state_size, 1)))
        return self._observe(), {agent: {} for agent in self.agents}

    def step(self, actions: ByAgent) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        agents = self.possible_agents
        for agent in agents:
            if not self.action_space(agent).contains(action := actions.get(agent)):
                raise ValueError(f"{action!r} is not an action of {agent}")
        chosen = np.array([[actions[agent]] for agent in agents])
        noise = self._generator.random((self._rules.noise_size, 1))
        self._state, reward, _ = self._rules.step(self._state, chosen, noise)
        self._elapsed += 1
        is_cut_off = 0 < self.max_cycles <= self._elapsed
        self.agents = [] if is_cut_off else self.agents
        return (
            self._observe(),
            dict.fromkeys(agents, reward.item()),
            dict.fromkeys(agents, False),
            dict.fromkeys(agents, is_cut_off),
            {agent: {} for agent in agents},
        )

    def render(self) -> None:
        """The drawings are in `scenes`."""

    def _observe(self) -> ByAgent:
        rows = self._rules.observe(self._state).reshape(self._rules.agents, -1)
        return dict(zip(self.possible_agents, rows.astype(np.float32), strict=True))


class OffloadingEnv(RulesEnv):
    def __init__(self, *values: Any, **keywords: Any) -> None:
        super().__init__(Offloading, *values, **keywords)


class DronesEnv(RulesEnv):
    """A stand-in task: see `drones`."""

    def __init__(self, *values: Any, **keywords: Any) -> None:
        super().__init__(Drones, *values, **keywords)
