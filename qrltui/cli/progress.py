"""Showing training as it goes: live bars on a terminal, plain lines in a pipe."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn
from rich.table import Column

from ..store.run import Run
from ..store.status import ACTIVE, Status
from ..text import counted, format_return, format_seconds, inert
from ..worker.jobs import Watcher

_SECONDS_PER_LINE = 5.0


def describe(status: Status) -> str:
    if status.state != "running" and (status.is_active or not status.steps):
        return f"{status.state}  {status.message}".strip()
    facts = [f"return {format_return(status.mean_return)}"]
    if status.kept_norm is not None:
        facts.append(f"norm {status.kept_norm:.3f}")
    if status.steps_per_second:
        facts.append(f"{status.steps_per_second:,.0f} steps/s")
    facts.append(
        f"{format_seconds(status.seconds_left)} left" if status.is_active else status.state
    )
    return "  ".join(facts)


@contextmanager
def showing_progress(console: Console, runs: list[Run]) -> Iterator[Watcher]:
    """A watcher for the worker. It also says the device, and each new note."""
    # A run begins with the notes of its task, which are news until it has trained.
    said = {(run, note) for run in runs if run.status.steps for note in run.status.notes}
    tally = _Tally(runs)

    def news(run: Run, status: Status) -> list[str]:
        where = f"Training on {status.device} with {status.engine}. {status.device_reason}"
        device = [where.strip()] if status.device else []
        lines = [line for line in device + status.notes if (run, line) not in said]
        said.update((other, line) for line in lines for other in runs)
        return lines

    if not console.is_terminal:
        lines = _Lines()

        def write(run: Run, status: Status) -> None:
            due = lines.due(run, status) if len(runs) == 1 else tally.due(run, status)
            # A reader that has gone away is no reason to lose the run.
            with suppress(OSError):
                for line in news(run, status) + due:
                    print(inert(line), file=console.file, flush=True)

        yield write
        return

    text = {"markup": False, "table_column": Column(no_wrap=True)}
    columns = (
        TextColumn("{task.description}", **text),  # type: ignore[arg-type]
        BarColumn(bar_width=None, table_column=Column(ratio=1)),
        TextColumn("{task.percentage:3.0f}%"),
        TextColumn("{task.fields[facts]}", markup=False, table_column=Column(no_wrap=True)),
    )
    bars = Progress(*columns, console=console, refresh_per_second=5, expand=True)
    task = bars.add_task(tally.title, total=1, facts="")

    def draw(run: Run, status: Status) -> None:
        with suppress(OSError):
            for line in news(run, status):
                console.print(line)
            tally.add(run, status)
            facts = describe(status) if len(runs) == 1 else tally.facts
            bars.update(task, completed=tally.share_done, facts=facts)

    bars.start()
    try:
        yield draw
    finally:
        with suppress(OSError):
            bars.stop()


class _Tally:
    """Any number of runs as one line."""

    def __init__(self, runs: list[Run]) -> None:
        self.title = runs[0].name[-24:] if len(runs) == 1 else counted(len(runs), "run")
        self._states = dict.fromkeys(runs, "starting")
        self._counts = Counter(self._states.values())
        self._shares = dict.fromkeys(runs, 0.0)
        self._next_line = time.monotonic() + _SECONDS_PER_LINE

    def add(self, run: Run, status: Status) -> None:
        self._counts[self._states[run]] -= 1
        self._counts[status.state] += 1
        self._states[run] = status.state
        self._shares[run] = 1.0 if status.state == "failed" else status.share_done

    @property
    def share_done(self) -> float:
        return sum(self._shares.values()) / len(self._shares)

    @property
    def facts(self) -> str:
        return ", ".join(f"{count:,} {state}" for state, count in self._counts.items() if count)

    def due(self, run: Run, status: Status) -> list[str]:
        """A line every few seconds, and one at the end."""
        self.add(run, status)
        if time.monotonic() < self._next_line and any(self._counts[state] for state in ACTIVE):
            return []
        self._next_line = time.monotonic() + _SECONDS_PER_LINE
        return [f"{self.title}  {self.share_done:.0%}  {self.facts}"]


class _Lines:
    """A line when a run's state changes, and otherwise every few seconds."""

    def __init__(self) -> None:
        self._last: dict[Run, tuple[str, float]] = {}

    def due(self, run: Run, status: Status) -> list[str]:
        state, when = self._last.get(run, ("", 0.0))
        is_quiet = status.state == state and time.monotonic() < when + _SECONDS_PER_LINE
        if is_quiet or (status.state == "running" and not status.steps_per_second):
            return []
        self._last[run] = (status.state, time.monotonic())
        return [f"{run.name}  {status.steps:,}/{status.total_steps:,} steps  {describe(status)}"]
