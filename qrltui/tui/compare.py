"""The comparison of `qrltui compare`, with its recipe under keys."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType

from ..analysis.comparison import Comparison, Recipe, compare
from ..analysis.curves import load_curves
from ..analysis.export import SUFFIXES, export, is_figure
from ..analysis.lines import Axis, Line, mean_lines
from ..analysis.tables import Grid, figure_notes, grids, method, remarks, text_table
from ..analysis.terminal import draw_lines
from ..drawing.look import wrapped
from ..envs.canvas import centred, stacked
from ..envs.errors import InputError
from ..store.files import check_destination
from ..text import counted
from .board import Board
from .dialogs import Choice, Menu, Prompt, Reader
from .drawing import Pane
from .keys import key
from .page import BACK, BOARD_KEYS, BoardPage
from .saving import ask_where

# Each part of the recipe: its kind, and what it means.
_RECIPE: dict[str, tuple[type, str]] = {
    "window": (int, "Episodes in the moving mean. Empty: 100, or what the shortest seed has."),
    "threshold": (float, "The share of the way from floor to optimum to reach."),
    "floor": (float, "The return that counts as 0. Empty: the environment's."),
    "optimum": (float, "The return that counts as 1. Empty: the environment's."),
    "top": (int, "Count only this many seeds, those that end best. Empty: all."),
}


@dataclass(frozen=True)
class Result:
    comparison: Comparison
    lines: list[Line]
    grids: list[Grid]


class CompareScreen(BoardPage):
    TITLE = "Compare"
    HELP = (
        "Every seed counts unless top is set. The numbers are those of qrltui compare, as they "
        "were when the screen opened or was last reloaded."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        key("e", "edit", "Recipe", "Change the window, threshold, floor, optimum or top"),
        key("a", "axis", "Axis", "Draw by episode or by step"),
        key("i", "include", "Add", "Add a run or a CSV file; NAME:0,1,4 picks seeds"),
        key("s", "save", "Save", "Save the figure or the table"),
        *BOARD_KEYS,
        key("t", "notes", "Notes", "Leave the notes off saved figures, or put them back"),
        key("r", "reload", "Reload", "Read the runs again"),
        key("d", "drop", "Drop", "Take a run or file out of the comparison"),
        BACK,
    ]
    poll_seconds = 1.0

    def __init__(self, references: list[str], recipe: Recipe | None = None) -> None:
        super().__init__()
        self.references, self.recipe = references, recipe or Recipe()
        self.axis: Axis = "episodes"
        self.has_notes = True
        self.result: Result | str = "Reading the curves…"
        """A text stands for a result that cannot be had."""
        self._is_stale = True
        self.board = Board(
            Pane(
                "Return",
                self._draw_curves,
                "Each run's moving mean, averaged over its seeds. With up to three runs, a band "
                "shows the 95% interval. The dashed line is the threshold.",
                id="curve",
            ),
            Pane(
                "Results",
                self._draw_results,
                "AULC is the area under the mean curve, from 0 to 1, up to the point k where the "
                "fastest run reaches the threshold. Final IQM is the mean of the middle half of "
                "the seeds' last windows, and Worst the lowest of them. A probability is that of a "
                "random seed of one run scoring above a random seed of the other.",
                id="facts",
            ),
        )

    def compose_body(self) -> ComposeResult:
        yield self.board

    def on_mount(self) -> None:
        self._arrange()

    def on_resize(self) -> None:
        self._arrange()

    def subject(self) -> str:
        return counted(len(self.result.lines), "run") if isinstance(self.result, Result) else ""

    def aside(self) -> Text:
        return Text(f"top {self.recipe.top} seeds only" if self.recipe.top else "", "bold yellow")

    def poll(self) -> Result | str | None:
        if not self._is_stale:
            return None
        self._is_stale = False
        try:
            comparison = compare(load_curves(self.references, self.workbench.runs), self.recipe)
            return Result(comparison, mean_lines(comparison, self.axis), grids(comparison))
        except InputError as error:
            return f"{error}\nPress e to change the recipe, or d to drop a run."

    def polled(self, result: Result | str | None) -> None:
        if result is not None:
            self.result = result
            recipe = result.comparison.recipe if isinstance(result, Result) else self.recipe
            self.board.panes["curve"].set_caption(f"mean of {counted(recipe.window, 'episode')}")
            self._arrange()
            self.board.redraw()
            self.title_bar.redraw()
            self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        offered = {"save": isinstance(self.result, Result), "drop": len(self.references) > 1}
        return offered.get(action, True)

    def action_reload(self) -> None:
        self._is_stale = True
        self.poll_now()

    def action_axis(self) -> None:
        self.axis = "steps" if self.axis == "episodes" else "episodes"
        self.action_reload()

    def action_notes(self) -> None:
        self.has_notes = not self.has_notes
        self.notify(f"Figures are saved {'with' if self.has_notes else 'without'} their notes.")

    def action_edit(self) -> None:
        choices = [
            Choice(name, f"{name} {self._shown(name)}", meaning)
            for name, (_, meaning) in _RECIPE.items()
        ]
        self.app.push_screen(
            Menu("Recipe", choices), lambda name: self._edit(name) if name else None
        )

    def action_include(self) -> None:
        def include(reference: str) -> None:
            load_curves([reference.strip()], self.workbench.runs)
            self._compare([*self.references, reference.strip()])

        text = "A run, a group of runs or a CSV file. NAME:0,1,4 picks seeds."
        self.app.push_screen(Prompt("Add", text, "", include))

    def action_drop(self) -> None:
        def drop(place: int | None) -> None:
            if place is not None:
                self._compare(self.references[:place] + self.references[place + 1 :])

        choices = [Choice(place, name) for place, name in enumerate(self.references)]
        self.app.push_screen(Menu("Drop", choices), drop)

    def action_save(self) -> None:
        assert isinstance(self.result, Result)
        comparison = self.result.comparison

        def write(path: Path) -> None:
            check_destination(path, SUFFIXES, overwrite=True)
            export(comparison, path, self.axis, self.has_notes)
            if is_figure(path) and not self.has_notes:
                caption = " ".join(figure_notes(comparison))
                self.app.copy_to_clipboard(caption)
                title = "For the caption, copied if the terminal allows"
                self.app.push_screen(Reader(title, lambda width, _: wrapped(Text(caption), width)))

        text = "A figure (.png .svg .pdf) or a table (.txt .json .csv .tex):"
        ask_where(self, write, "comparison.png", text)

    def _compare(self, references: list[str]) -> None:
        self.references = references
        self.action_reload()

    def _shown(self, name: str) -> str:
        value = getattr(self.recipe, name)
        return "" if value is None else f"{value:g}"

    def _edit(self, name: str) -> None:
        kind, meaning = _RECIPE[name]

        def accept(text: str) -> None:
            try:
                value: Any = kind(text) if text.strip() else getattr(Recipe, name)
            except ValueError:
                raise InputError(f"Use a {'whole ' * (kind is int)}number.") from None
            self.recipe = replace(self.recipe, **{name: value})
            self.action_reload()

        self.app.push_screen(Prompt(name.capitalize(), meaning, self._shown(name), accept))

    def _arrange(self) -> None:
        width, height = self.app.size.width - 4, max(self.app.size.height - 2, 10)
        table = min(self._draw_results(width, 0).plain.count("\n") + 3, height // 2)
        self.board.show([(height - table, {"curve": 1}), (table, {"facts": 1})])

    def _draw_curves(self, width: int, height: int) -> Text:
        if isinstance(self.result, str):
            return centred(Text("No curves", "dim"), width, height)
        level = self.result.comparison.level
        return draw_lines(self.result.lines, level, self.axis, width, height, self.look)

    def _draw_results(self, width: int, height: int) -> Text:
        if isinstance(self.result, str):
            return wrapped(Text(self.result, "yellow"), width)
        comparison = self.result.comparison
        scores, *duels = [Text(text_table(grid, width)) for grid in self.result.grids]
        for table in (scores, *duels):
            table.highlight_regex(r"\A.*", "bold")
        notes = [wrapped(Text(note, "yellow"), width) for note in remarks(comparison)]
        about = [wrapped(Text(sentence, "dim"), width) for sentence in method(comparison)]
        return stacked(
            scores, *notes, *(row for duel in duels for row in (Text(), duel)), Text(), *about
        )
