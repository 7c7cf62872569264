"""What an agent must know about its environment."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, model_serializer

from .actions import Bounds
from .observations import Part


class Task(BaseModel):
    model_config = ConfigDict(frozen=True)

    parts: tuple[Part, ...]
    action_names: tuple[str, ...]
    """One for each choice, or for each dimension of a continuous action."""
    stepping: Literal["physics", "table", "host"]
    max_steps: int
    num_states: int = 0
    best_return: float | None = None
    action_bounds: Bounds = ()
    """(low, high) for each dimension of a continuous action."""
    hidden_size: int = 0
    """Numbers in a compiled state that is much larger than the observation."""
    agents: tuple[str, ...] = ()
    """A team's members. Observation, action names and bounds hold one's after another's."""
    notes: tuple[str, ...] = ()
    """What a trial of the environment showed that its user must know."""

    @model_serializer(mode="wrap")
    def _without_empty_notes(self, serialize: Any) -> dict[str, Any]:
        return {key: value for key, value in serialize(self).items() if key != "notes" or value}

    @property
    def actors(self) -> int:
        return max(len(self.agents), 1)

    @property
    def own_action_names(self) -> tuple[str, ...]:
        """Those of one actor, without a team member's name before each."""
        first = self.action_names[: self.num_actions // self.actors]
        return (
            tuple(name.removeprefix(f"{self.agents[0]} ") for name in first)
            if self.agents
            else first
        )

    @property
    def is_continuous(self) -> bool:
        return bool(self.action_bounds)

    @property
    def num_actions(self) -> int:
        return len(self.action_names)

    @property
    def observation_size(self) -> int:
        return sum(part.size for part in self.parts)

    @property
    def has_image(self) -> bool:
        return any(part.kind == "image" for part in self.parts)
