"""What the drawings of our teams have in common."""

import numpy as np

from ..rules import TeamRules
from ..settings import EnvSettings
from ..task import Task
from .scene import Scene


class TeamScene(Scene):
    rules_class: type[TeamRules]

    def __init__(self, settings: EnvSettings, task: Task) -> None:
        super().__init__(settings, task)
        rules = self.rules_class(task.actors)
        self.value_names = tuple(f"{one} {name}" for one in task.agents for name in rules.views)
        self.example = rules.observe(rules.reset(np.zeros((rules.state_size, 1))))[:, 0]

    def by_value(self, observation: np.ndarray) -> np.ndarray:
        """(values, agents)."""
        return np.nan_to_num(observation).reshape(self.task.actors, -1).T
