"""status.json: all that a list of runs shows, so that listing reads nothing else."""

from typing import Literal

from pydantic import BaseModel

from ..agents.settings import TRUE_NORM

State = Literal[
    "queued",
    "starting",
    "compiling",
    "running",
    "finished",
    "stopped",
    "interrupted",
    "failed",
    "damaged",
]
ACTIVE = ("queued", "starting", "compiling", "running")
SCORE_WINDOW = 100


class SeedStatus(BaseModel):
    seed: int
    episodes: int = 0
    mean_return: float | None = None
    """Over the seed's last SCORE_WINDOW episodes."""
    kept_norm: float | None = None


class Status(BaseModel):
    state: State
    message: str = ""
    """What the worker is doing, or why it ended."""
    notes: list[str] = []
    """Events that bear on the results, such as a raised cutoff."""

    env: str = ""
    backend: str = ""
    learner: str = ""
    parameters: dict[str, int] = {}
    config_checksum: int = 0

    steps: int = 0
    """Of each seed, as is `total_steps`."""
    total_steps: int = 0
    seeds: list[SeedStatus] = []
    mean_return: float | None = None
    """The mean of the seeds' `mean_return`."""
    sparkline: list[float] = []
    """`mean_return` at up to 40 points, evenly spread over the steps so far."""

    seconds: float = 0.0
    """Spent training, over all attempts."""
    steps_per_second: float | None = None
    """Of all seeds together, compiling left out."""
    seconds_left: float | None = None
    created: float = 0.0
    updated: float = 0.0

    engine: str = ""
    device: str = ""
    device_reason: str = ""
    """Why `auto` chose it."""
    versions: dict[str, str] = {}

    executions: int = 0
    """Circuits sent to PennyLane or Piquasso, over all attempts, as `shots` is their total."""
    shots: int = 0

    cutoff: int | None = None
    fixed_cutoff: bool = False
    kept_norm: float | None = None
    """The lowest seed's latest mean; None unless the circuit is photonic."""
    lowest_kept_norm: float | None = None

    @property
    def is_active(self) -> bool:
        return self.state in ACTIVE

    @property
    def warning(self) -> str:
        """The mark on results at a fixed cutoff, to be shown wherever they are."""
        if not self.fixed_cutoff:
            return ""
        if self.lowest_kept_norm is None or self.lowest_kept_norm >= TRUE_NORM:
            return f"Trained at a fixed cutoff of {self.cutoff}."
        return (
            f"Trained at a fixed cutoff of {self.cutoff}, where the kept norm fell to "
            f"{self.lowest_kept_norm:.3f}: these results describe the truncation, not the circuit."
        )
