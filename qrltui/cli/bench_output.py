"""What `qrltui bench` prints. Rows appear as they are measured, so columns have fixed widths."""

import shlex
from dataclasses import asdict, dataclass
from typing import Any

import psutil

from ..bench.selection import Subject
from ..bench.trials import Trial, by_speed, is_clear_win
from ..config import Choices
from ..doctor import describe_machine
from ..engines import Engine
from ..machine import cores, total_memory
from ..sources import arguments
from ..text import counted, format_bytes

_ROW = "  {:17} {:>10} {:>15} {:>9} {:>8} {:>9}"
HEADER = _ROW.format("", "steps/s", "range", "start-up", "compile", "memory")
_BUSY = 0.2


@dataclass(frozen=True)
class Machine:
    cores: int
    memory_bytes: int
    busy_share: float
    """Of its processors' time, just before the first trial."""

    @classmethod
    def now(cls) -> "Machine":
        return cls(cores(), total_memory(), psutil.cpu_percent(0.3) / 100)


def opening(machine: Machine, engines: list[Engine], overrides: Choices, repeats: int) -> str:
    lines = [describe_machine(), *(f"{one.name}: {one.description}" for one in engines)]
    if overrides:
        lines.append(f"With {shlex.join(arguments(None, overrides))}")
    lines.append(f"Steps/s: of all seeds together, the median of {counted(repeats, 'sample')}.")
    if machine.busy_share > _BUSY:
        lines.append(f"The machine is already {machine.busy_share:.0%} busy, so speeds may be low.")
    return "\n".join(lines)


def row(trial: Trial) -> str:
    if trial.error:
        return f"  {trial.place} failed: {trial.error}"
    line = _ROW.format(
        trial.place,
        _rate(trial.steps_per_second),
        f"{_short_rate(min(trial.samples))} to {_short_rate(max(trial.samples))}",
        f"{trial.startup_seconds:.1f} s",
        f"{trial.compile_seconds:.1f} s",
        format_bytes(trial.peak_memory_bytes or 0),
    )
    taken = [f"It took the {trial.ran_on}."] * (trial.device == "auto")
    return "\n    ".join([line, *taken, *trial.notes])


def verdict(trials: list[Trial]) -> str:
    """Empty if there is nothing to compare."""
    ranked = by_speed(trials)
    if len(ranked) < 2:
        return ""
    first, second, *_ = ranked
    lead = f"{first.steps_per_second / second.steps_per_second:.2f} times {second.place}"
    doubt = "" if is_clear_win(first, second) else "; ranges overlap"
    return f"  Fastest: {first.place}, {lead}{doubt}."


def as_data(
    machine: Machine, engines: list[Engine], results: list[tuple[Subject, list[Trial]]]
) -> dict[str, Any]:
    agents = [
        {"name": subject.name, "seeds": subject.seeds, "fastest": _fastest(trials)}
        | {"trials": [trial.as_data() for trial in trials]}
        for subject, trials in results
    ]
    return {"machine": asdict(machine), "engines": list(map(asdict, engines)), "agents": agents}


def _fastest(trials: list[Trial]) -> dict[str, Any] | None:
    if not (ranked := by_speed(trials)):
        return None
    is_clear = all(is_clear_win(ranked[0], other) for other in ranked[1:2])
    return {"engine": ranked[0].engine, "device": ranked[0].device, "is_clear": is_clear}


def _rate(value: float) -> str:
    """To three digits: the rest is noise."""
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:g}"


def _short_rate(value: float) -> str:
    size, unit = (1e6, "M") if value >= 1e6 else (1e3, "k") if value >= 1e3 else (1, "")
    return _rate(value / size) + unit
