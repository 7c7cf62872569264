"""The table of runs: keeping it fresh, filtering, sorting and drawing it."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rich.text import Text

from ..drawing.axes import short_number
from ..drawing.bars import sparkline
from ..drawing.look import fitted, shortened, wrapped
from ..drawing.status import state_label
from ..envs.canvas import centred, stacked
from ..store.run import CONFIG, STATUS, Run
from ..store.runs import Runs
from ..store.status import ACTIVE, Status
from ..text import format_return, format_seconds
from .feed import stamp

Statuses = dict[Run, Status]
_NARROWEST_NAME, _WIDEST_NAME = 18, 44


class Scanner:
    """Reads a status again only if its files changed, or if its worker might have died."""

    def __init__(self, runs: Runs) -> None:
        self._runs = runs
        self._known: dict[Run, tuple[object, Status]] = {}

    def scan(self) -> Statuses:
        known: dict[Run, tuple[object, Status]] = {}
        for run in self._runs:
            now = stamp(run.path / STATUS), stamp(run.path / CONFIG)
            before, status = self._known.get(run, (None, None))
            is_fresh = before == now and status is not None and not status.is_active
            known[run] = now, status if is_fresh and status else run.status
        self._known = known
        return {run: status for run, (_, status) in known.items()}


@dataclass(frozen=True)
class Column:
    title: str
    width: int
    rank: int
    """Columns of a higher rank are the first to go on a narrow screen."""
    cell: Callable[[Status], Text | str]
    order: Callable[[Status], Any] | None = None
    is_numeric: bool = False


def _state(status: Status) -> Text:
    label = state_label(status)
    return label.append(f" {status.share_done:.0%}", "dim") if status.state == "running" else label


def _score(status: Status) -> Text:
    score = status.mean_return
    shown = short_number(score) if score and abs(score) >= 1000 else format_return(score)
    return Text.assemble(("!" if status.remarks else "", "yellow"), shown)


def _size(status: Status) -> int:
    return sum(n for name, n in status.parameters.items() if name not in ("critic", "output_scale"))


def _started(status: Status) -> str:
    return time.strftime("%b %d %H:%M", time.localtime(status.created)) if status.created else "-"


COLUMNS = (
    Column("State", 13, 0, _state, lambda s: (s.state not in ACTIVE, s.state)),
    Column(
        "Score",
        7,
        1,
        _score,
        lambda s: -s.mean_return if s.mean_return is not None else math.inf,
        True,
    ),
    Column("Curve", 10, 2, lambda s: Text(sparkline(s.sparkline, 10), "cyan")),
    Column("Environment", 18, 6, lambda s: s.env, lambda s: s.env),
    Column("Learner", 9, 3, lambda s: s.learner, lambda s: s.learner),
    Column("Backend", 9, 4, lambda s: s.backend, lambda s: s.backend),
    Column("Steps", 5, 5, lambda s: short_number(s.steps), lambda s: -s.steps, True),
    Column("Seeds", 5, 7, lambda s: str(len(s.seeds)), is_numeric=True),
    Column("Params", 6, 9, lambda s: short_number(_size(s), 4), _size, True),
    Column("Time", 7, 10, lambda s: format_seconds(s.seconds), is_numeric=True),
    Column("Started", 12, 8, _started, lambda s: -s.created),
)
ORDERS = ("Started", "Name", *(c.title for c in COLUMNS if c.order and c.title != "Started"))


def arranged(statuses: Statuses, query: str, order: str, reverse: bool) -> list[Run]:
    """The runs whose name, state, environment, learner or backend hold every word of `query`."""
    words = query.casefold().split()
    texts = {
        r: f"{r.name} {s.state} {s.env} {s.learner} {s.backend}".casefold()
        for r, s in statuses.items()
    }
    runs = [run for run, text in texts.items() if all(word in text for word in words)]
    value = next((column.order for column in COLUMNS if column.title == order), None)
    return sorted(
        runs,
        key=lambda run: value(statuses[run]) if value else run.name.casefold(),
        reverse=reverse,
    )


def columns_for(width: int) -> list[Column]:
    """The name column and the others that fit in `width`, each with a gap after it."""
    kept = sorted(COLUMNS, key=lambda column: column.rank)
    while kept and _NARROWEST_NAME + sum(column.width + 2 for column in kept) > width:
        kept.pop()
    room = min(width - sum(column.width + 2 for column in kept), _WIDEST_NAME)
    return [Column("Name", room, 0, lambda _: ""), *(c for c in COLUMNS if c in kept)]


def draw_run(run: Run, status: Status, is_selected: bool, width: int) -> Text:
    name, *others = columns_for(width)
    shown = shortened(run.name, name.width - 2 * is_selected)
    label = Text(f"● {shown}", "bold magenta") if is_selected else Text(shown)
    cells = [fitted(Text.assemble(c.cell(status)), c.width, c.is_numeric) for c in others]
    return Text("  ").join([fitted(label, name.width), *cells])


def welcome(width: int, height: int) -> Text:
    """What stands in for the table in an empty folder."""
    stages = {"observation": "blue", "encoder": "magenta", "latent": "yellow", "circuit": "cyan"}
    motto = Text(" → ").join(Text(*stage) for stage in (stages | {"action": "green"}).items())
    start = Text.assemble("Press ", ("n", "bold cyan"), " to build an agent, then ")
    start.append("t", "bold cyan").append(" to train it.")
    text = wrapped(stacked(motto, Text(), Text("No runs here yet.", "bold"), start), width)
    return centred(stacked(*(centred(line, width) for line in text.split())), 0, height)
