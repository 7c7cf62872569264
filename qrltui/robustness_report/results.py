"""What a robustness report holds. Its JSON is that of these models."""

from pydantic import BaseModel

Interval = tuple[float, float]


class Point(BaseModel):
    level: float
    mean_return: float
    episode_interval: Interval
    """For these very agents: what other episodes might have given."""
    seed_interval: Interval | None
    """What other seeds might have given; None for a single seed."""
    seed_returns: list[float]
    loss_interval: Interval
    """Of the exact return less this one, over episodes with the same starts."""
    kept_norm: float | None = None
    is_broken: bool = False


class Scan(BaseModel):
    points: list[Point] = []
    """From the mildest level to the harshest. A channel's begin at 0."""
    holds_to: float | None = None
    """The last level before the first that breaks the agent."""
    breaks_at: float | None = None
    reading: str = ""


class Robustness(BaseModel):
    name: str
    checkpoint: str
    actions: str
    episodes: int
    seeds: list[int]
    at_shots: int
    """Of the scans over channels; 0 is exact means."""
    exact: Point | None = None
    scans: dict[str, Scan]
    """By the name of the setting in the section noise."""
    allowed_loss: float | None = None
    """A point is broken if it has surely lost return, and more than this."""
    notes: list[str] = []
    measured: int = 0
    total: int
