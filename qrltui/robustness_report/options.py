"""What a robustness report is asked to measure."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..config import parse_value, validate
from ..envs.errors import InputError

EPISODES, MOST_EPISODES, MOST_LEVELS = 32, 2000, 32
AT_SHOTS = 1000
USUAL_LEVELS: dict[str, tuple[float, ...]] = {
    "shots": (10_000, 1000, 300, 100, 30, 10, 3, 1),
    "depolarizing": (0.003, 0.01, 0.03, 0.1, 0.2, 0.3, 0.5),
    "damping": (0.003, 0.01, 0.03, 0.1, 0.2, 0.4, 0.7),
    "readout": (0.01, 0.03, 0.1, 0.2, 0.3, 0.4, 0.48),
    "photon_loss": (0.01, 0.03, 0.1, 0.2, 0.4, 0.6, 0.8),
}


@dataclass(frozen=True)
class Options:
    episodes: int = EPISODES
    levels: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    """By setting, where they are not the usual ones."""
    at_shots: int | None = None
    """Of the scans over channels. By default the run's own, or else AT_SHOTS."""
    sample: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.episodes, int) or not 2 <= self.episodes <= MOST_EPISODES:
            reason = f"{self.episodes!r} is not allowed. Use 2 to {MOST_EPISODES:,}."
            raise InputError(reason, "episodes")
        _check("shots", self.at_shots or 0, "at_shots")
        for name, levels in self.levels.items():
            if len(levels) > MOST_LEVELS:
                raise InputError(f"give at most {MOST_LEVELS} levels, not {len(levels)}.", name)
            for level in levels:
                _check(name, level, name)


def parse_options(texts: Mapping[str, str | None], sample: bool = False) -> Options:
    """From what was typed for episodes, at_shots and each scan."""
    given = {name: text for name, text in texts.items() if text is not None}
    levels = {name: _levels(name, given.pop(name)) for name in USUAL_LEVELS if name in given}
    numbers = {name: _number("shots", text) for name, text in given.items()}
    return Options(levels=levels, sample=sample, **numbers)


def _levels(name: str, text: str) -> tuple[float, ...]:
    words = [] if text.strip().lower() == "none" else text.replace(",", " ").split() or [text]
    return tuple(_number(name, word) for word in words)


def _number(name: str, text: str) -> Any:
    value = parse_value(f"noise.{name}", "0" * text.strip().startswith(".") + text.strip())
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _check(name: str, level: Any, key: str) -> None:
    try:
        validate({f"noise.{name}": level})
    except InputError as error:
        raise InputError(error.reason, key) from None
