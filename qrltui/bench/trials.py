"""One agent on one engine and device, timed in a fresh process and a folder that then goes."""

import json
import statistics
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..config import Choices, choices_toml
from ..processes import child, last_words
from . import sampling


@dataclass(frozen=True)
class Trial:
    engine: str
    device: str
    error: str = ""
    """Why it failed, in which case nothing was measured."""
    samples: list[float] = field(default_factory=list)
    """Steps a second, of all seeds together."""
    startup_seconds: float | None = None
    """From the process's start until it begins to compile."""
    compile_seconds: float | None = None
    peak_memory_bytes: int | None = None
    """Of the process, so without a GPU's own."""
    ran_on: str = ""
    notes: list[str] = field(default_factory=list)

    @property
    def place(self) -> str:
        return f"{self.engine} on {self.device}"

    @property
    def steps_per_second(self) -> float:
        return statistics.median(self.samples)

    def as_data(self) -> dict[str, Any]:
        return asdict(self) | {"steps_per_second": None if self.error else self.steps_per_second}


def run_trial(choices: Choices, engine: str, device: str, repeats: int, seconds: float) -> Trial:
    with TemporaryDirectory(prefix="qrltui-bench-") as name:
        folder = Path(name)
        config = choices_toml(choices | {"run.engine": engine, "run.device": device})
        (folder / sampling.CONFIG).write_text(config, encoding="utf-8")
        arguments, began = (name, str(repeats), str(seconds)), time.time()
        # A process that is killed cannot clear away its own temporary files.
        with child(sampling.__name__, *arguments, TMPDIR=name) as process:
            errors = process.communicate()[1]
        if process.returncode:
            return Trial(engine, device, last_words(errors, process.returncode))
        found = json.loads((folder / sampling.RESULT).read_text())
    return Trial(engine, device, startup_seconds=found.pop("compile_began") - began, **found)


def by_speed(trials: list[Trial]) -> list[Trial]:
    """Those that worked, the fastest first."""
    return sorted((one for one in trials if not one.error), key=lambda one: -one.steps_per_second)


def is_clear_win(first: Trial, second: Trial) -> bool:
    return min(first.samples) > max(second.samples)
