"""How a run is doing, in a line or two."""

from collections.abc import Iterable

import numpy as np
from rich.text import Text

from ..store.run import Run
from ..store.status import Status
from ..text import format_return, format_seconds
from .axes import short_number
from .bars import bar
from .chart import Series, chart
from .look import Look

# The mark, colour and meaning of each state.
STATES = {
    "queued": ("○", "blue", "Waiting for a core or memory that other runs hold."),
    "starting": ("○", "yellow", "Loading the engine."),
    "compiling": ("○", "yellow", "Compiling the training step."),
    "running": ("●", "cyan", "Training."),
    "finished": ("✓", "green", "It trained to the end."),
    "stopped": ("■", "magenta", "Stopped on request; it can be resumed."),
    "interrupted": ("!", "yellow", "Its worker was killed; it can be resumed."),
    "failed": ("✗", "red", "An error ended it; the log has the details."),
    "damaged": ("✗", "red", "Its files cannot be read."),
    "newer": ("?", "blue", "A newer qrltui stored it; upgrade to open it."),
}


def state_label(status: Status) -> Text:
    mark, colour, _ = STATES[status.state]
    return Text.assemble((f"{mark} {status.state}", colour))


def progress(status: Status, width: int) -> Text:
    """The state, a bar, and as many figures as fit."""
    steps = f"{short_number(status.steps)}/{short_number(status.total_steps)}"
    clock = (format_seconds(status.seconds), (" spent", "dim"))
    if status.is_active and status.seconds_left is not None:
        clock = (format_seconds(status.seconds_left), (" left", "dim"))
    figures = [
        Text.assemble(steps, (" steps", "dim")),
        Text.assemble(("return ", "dim"), (format_return(status.mean_return), "bold")),
        Text.assemble(*clock),
    ]
    if status.steps_per_second:
        figures.insert(2, Text.assemble(short_number(status.steps_per_second), ("/s", "dim")))
    if status.executions:
        figures.insert(2, Text.assemble(short_number(status.executions), (" circuits", "dim")))
    if status.device:
        figures.append(Text(f"{status.engine} on {status.device}", "dim"))
    label = state_label(status)
    while True:
        tail = Text("  ").join(figures)
        room = width - label.cell_len - tail.cell_len - 2
        if room >= (24 if len(figures) > 4 else 6) or not figures:
            meter = bar(status.share_done, room, STATES[status.state][1])
            return Text.assemble(label, " ", meter, " ", tail)
        figures.pop()


def score_curve(status: Status, width: int, height: int, look: Look) -> Text:
    """The sparkline as a chart, which needs no log."""
    steps = np.linspace(0, status.steps, len(status.sparkline) + 1)[1:]
    series = Series(steps, np.array(status.sparkline), "score")
    return chart([series], width, height, look, x_label="steps", empty="No score yet")


def remarks_of(runs: Iterable[Run]) -> list[str]:
    return [f"{run.name}: {remark}" for run in runs for remark in run.status.remarks]


def notices(status: Status) -> list[Text]:
    """What the run is waiting for or why it ended, and then its remarks."""
    _, colour, meaning = STATES[status.state]
    is_calm = status.state in ("running", "finished", "stopped")
    cause = (
        status.message
        if status.state in ("running", "stopped")
        else ""
        if is_calm
        else status.message or meaning
    )
    lines = [Text(" ".join(cause.split()), colour)] if cause else []
    return lines + [Text(remark, "yellow") for remark in status.remarks]
