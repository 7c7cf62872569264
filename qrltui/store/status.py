"""status.json: all that a list of runs shows, so that listing reads nothing else."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from ..agents.settings import MOST_CUTOFF, TRUE_NORM
from ..text import format_return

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
    "newer",
]
ACTIVE = ("queued", "starting", "compiling", "running")
UNREADABLE = ("damaged", "newer")
SCORE_WINDOW = 100
_MOST_NAMED = 8
# A status may be someone else's, and a list must be able to print any that it accepts.
Count = Annotated[int, Field(ge=0, lt=2**63)]
Seconds = Annotated[float, Field(ge=0, lt=1e11)]


class SeedStatus(BaseModel, allow_inf_nan=False):
    seed: Count
    episodes: Count = 0
    mean_return: float | None = None
    """Over the seed's last SCORE_WINDOW episodes; the run's `lowest_return` once it diverges."""
    kept_norm: float | None = None
    diverged_at: Count | None = None
    """The step after which its weights, losses or returns were no longer finite."""


class Status(BaseModel, allow_inf_nan=False):
    state: State
    message: str = ""
    """What the worker is doing, or why it ended."""
    notes: list[str] = []
    """Events that bear on the results, such as a raised cutoff."""

    env: str = ""
    backend: str = ""
    learner: str = ""
    parameters: dict[str, Count] = {}
    config_checksum: int = 0

    steps: Count = 0
    """Of each seed, as is `total_steps`."""
    total_steps: Count = 0
    episode_share: Annotated[float, Field(ge=0, le=1)] | None = None
    """How much of `run.episodes` the slowest seed has played, if that is set."""
    seeds: list[SeedStatus] = []
    mean_return: float | None = None
    """The mean of the seeds' `mean_return`."""
    lowest_return: float | None = None
    """Of any episode so far."""
    sparkline: list[float] = []
    """`mean_return` at up to 40 points, evenly spread over the steps so far."""

    seconds: Seconds = 0.0
    """Spent training, over all attempts."""
    steps_per_second: float | None = None
    """Of all seeds together, compiling left out."""
    seconds_left: float | None = None
    created: Seconds = 0.0
    updated: Seconds = 0.0

    engine: str = ""
    device: str = ""
    device_reason: str = ""
    """Why `auto` chose it."""
    versions: dict[str, str] = {}

    executions: Count = 0
    """Circuits sent to PennyLane or Piquasso, over all attempts, as `shots` is their total."""
    shots: Count = 0

    cutoff: Annotated[int, Field(ge=0, le=MOST_CUTOFF)] | None = None
    fixed_cutoff: bool = False
    kept_norm: float | None = None
    """The lowest seed's latest mean; None unless the circuit is photonic."""
    lowest_kept_norm: float | None = None

    def add_notes(self, *texts: str) -> None:
        """Each only once: what is trained again after a kill happens again."""
        self.notes += [text for text in texts if text not in self.notes]

    @property
    def is_active(self) -> bool:
        return self.state in ACTIVE

    @property
    def share_done(self) -> float:
        """By steps or by episodes, whichever is further."""
        by_steps = min(self.steps / max(self.total_steps, 1), 1.0)
        return 1.0 if self.state == "finished" else max(by_steps, self.episode_share or 0.0)

    @property
    def remarks(self) -> list[str]:
        """What must be shown wherever the run's results are."""
        return [remark for remark in (self.warning, *self.notes) if remark]

    @property
    def diverged(self) -> dict[int, int]:
        """The step at which each of those seeds did."""
        return {one.seed: one.diverged_at for one in self.seeds if one.diverged_at is not None}

    @property
    def warning(self) -> str:
        """The mark on a run's results, to be shown wherever they are."""
        warnings = self._cutoff_warning, self._divergence_warning, self._endless_warning
        return " ".join(filter(None, warnings))

    @property
    def _endless_warning(self) -> str:
        # An imported run has no engine, and may just lack its logs.
        if self.state != "finished" or self.mean_return is not None or not self.engine:
            return ""
        return (
            f"No episode ended in {self.steps:,} steps, so there is no return. "
            "Train for longer, or end episodes sooner with env.max_steps."
        )

    @property
    def _divergence_warning(self) -> str:
        if not (diverged := self.diverged):
            return ""
        if self.lowest_return is None:
            return f"{divergence_phrase(diverged)}."
        verb = "counts" if len(diverged) == 1 else "count"
        return (
            f"{divergence_phrase(diverged)}, and from there {verb} as the "
            f"run's lowest return, {format_return(self.lowest_return)}."
        )

    @property
    def _cutoff_warning(self) -> str:
        if not self.fixed_cutoff:
            return ""
        if self.lowest_kept_norm is None or self.lowest_kept_norm >= TRUE_NORM:
            return f"Trained at a fixed cutoff of {self.cutoff}."
        return (
            f"Trained at a fixed cutoff of {self.cutoff}, where the kept norm fell to "
            f"{self.lowest_kept_norm:.3f}: these results describe the truncation, not the circuit."
        )


def divergence_phrase(diverged: dict[int, int]) -> str:
    """As in "Seed 3 diverged at step 1,024"."""
    (first, step), *others = diverged.items()
    if not others:
        return f"Seed {first} diverged at step {step:,}"
    named = [f"{seed} (step {step:,})" for seed, step in list(diverged.items())[:_MOST_NAMED]]
    more = f" and {len(diverged) - _MOST_NAMED:,} more" if len(diverged) > _MOST_NAMED else ""
    return f"Seeds {', '.join(named)}{more} diverged"
