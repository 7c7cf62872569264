"""Showing training as it goes: live bars on a terminal, plain lines in a pipe."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn
from rich.table import Column

from ..store.run import Run
from ..store.status import Status
from ..text import format_return, format_seconds
from ..worker.jobs import Watcher

_SECONDS_PER_LINE = 5.0
_MOST_BARS = 8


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
    said = {(run, note) for run in runs for note in run.status.notes}
    leader = _Leader(runs)

    def news(run: Run, status: Status) -> list[str]:
        device = [f"Training on {status.device} with {status.engine}."] if status.device else []
        lines = [line for line in device + status.notes if (run, line) not in said]
        said.update((other, line) for line in lines for other in runs)
        return lines

    if not console.is_terminal:
        lines = _Lines()

        def write(run: Run, status: Status) -> None:
            due = lines.due(run, status) if leader.is_shown(run, status) else []
            # A reader that has gone away is no reason to lose the run.
            with suppress(OSError):
                for line in news(run, status) + due:
                    print(line, file=console.file, flush=True)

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
    tasks: dict[Run, TaskID] = {}

    def draw(run: Run, status: Status) -> None:
        with suppress(OSError):
            for line in news(run, status):
                console.print(line)
            if leader.is_shown(run, status):
                if run not in tasks:
                    tasks[run] = bars.add_task(run.name[-24:], total=status.total_steps, facts="")
                bars.update(tasks[run], completed=status.steps, facts=describe(status))
            elif run in tasks:
                bars.remove_task(tasks.pop(run))

    bars.start()
    try:
        yield draw
    finally:
        with suppress(OSError):
            bars.stop()


class _Leader:
    """Of many runs, show only the first few that are under way."""

    def __init__(self, runs: list[Run]) -> None:
        self._shows_all = len(runs) <= _MOST_BARS
        self._shown: set[Run] = set()

    def is_shown(self, run: Run, status: Status) -> bool:
        if not status.is_active or status.state == "queued":
            self._shown.discard(run)
        elif len(self._shown) < _MOST_BARS:
            self._shown.add(run)
        return self._shows_all or run in self._shown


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
