"""Maze layouts as small text grids."""

import os
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from .errors import InputError
from .text_files import read_text_file

Cell = tuple[int, int]
START, TARGET, WALL, FLOOR = "ST#."
LARGEST_SIDE = 32
LARGEST_FILE = 1_000_000
_CELL = r'(?:"[^\s"]"|[^\s",;])'
_LEGEND = "Write S for the start, T for a target, # for a wall and . for floor."


@dataclass(frozen=True)
class Layout:
    """Cells are (x, y), with y downward."""

    rows: tuple[str, ...]

    @property
    def width(self) -> int:
        return len(self.rows[0])

    @property
    def height(self) -> int:
        return len(self.rows)

    def cells(self, symbols: str) -> list[Cell]:
        """The cells that hold one of `symbols`, in reading order."""
        return [
            (x, y)
            for y, row in enumerate(self.rows)
            for x, symbol in enumerate(row)
            if symbol in symbols
        ]

    def __str__(self) -> str:
        return "/".join(self.rows)


def is_grid(text: str) -> bool:
    """Whether `text` is a grid itself, as opposed to the name of a file that holds one."""
    if "\n" in text or not text.upper().strip("STG#./,; \t"):
        return True
    # With a wall in it, it is a grid with a slip, unless a file has that name.
    has_suffix = text.lower().endswith((".txt", ".csv", ".tsv"))
    return "#" in text and not (has_suffix or os.path.isfile(text))  # noqa: PTH113


def read_layout(text: str) -> Layout:
    """Parse a grid, or the file that `text` names."""
    if not is_grid(text):
        try:
            text = read_text_file(Path(os.path.expanduser(text)), LARGEST_FILE)  # noqa: PTH111
        except InputError as error:
            raise _refusal(error.reason) from None
    # Editors turn three dots into an ellipsis, and web pages a space into one that does not break.
    lines = unicodedata.normalize("NFKC", text).replace("/", "\n").splitlines()
    # A spreadsheet pads its rows with separators, and may name its separator first.
    lines = [line.strip().rstrip(",; \t").removeprefix("sep=") for line in lines]
    rows = tuple(_read_row(line, number) for number, line in enumerate(lines, 1) if line)
    for number, row in enumerate(rows, 1):
        if len(row) != len(rows[0]):
            raise _refusal(f"row {number} has {len(row)} cells, but row 1 has {len(rows[0])}.")
    layout = Layout(rows)
    if rows and max(layout.width, layout.height) > LARGEST_SIDE:
        size = f"{layout.width:,}×{layout.height:,}"
        reason = f"the grid is {size}, and a side may have at most {LARGEST_SIDE} cells."
        raise InputError(reason, "env.layout")
    if (starts := len(layout.cells(START))) != 1:
        raise _refusal(f"the grid needs one start and has {starts}.")
    if not layout.cells(TARGET):
        raise _refusal("the grid has no target.")
    return layout


def _read_row(line: str, number: int) -> str:
    # People and spreadsheets put one separator between all cells. Any other gap might mean floor.
    if re.fullmatch(rf"{_CELL}(( |\t| ?[,;] ?){_CELL})*", line):
        line = re.sub(r'[ \t,;"]', "", line)
    row = line.upper().replace("G", TARGET)
    if stranger := row.strip(START + TARGET + WALL + FLOOR):
        raise _refusal(f"line {number} holds {stranger[0]!r}, which is not a cell.")
    return row


def _refusal(cause: str) -> InputError:
    return InputError(f"{cause} {_LEGEND}", "env.layout")
