"""Maze layouts as small text grids."""

import re
from dataclasses import dataclass
from pathlib import Path

from .errors import InputError

Cell = tuple[int, int]
START, TARGET, WALL, FLOOR = "ST#."
LARGEST_SIDE = 24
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
    return "\n" in text or "#" in text or not text.upper().strip("STG./,; \t")


def read_layout(text: str) -> Layout:
    """Parse a grid, or the file that `text` names."""
    if not is_grid(text):
        try:
            text = Path(text).expanduser().read_text(encoding="utf-8-sig")
        except (OSError, RuntimeError, UnicodeError) as error:
            raise _refusal(f"cannot read '{text}' as a UTF-8 text file ({error}).") from None
    lines = [line.strip() for line in text.replace("/", "\n").splitlines()]
    rows = tuple(_read_row(line, number) for number, line in enumerate(lines, 1) if line)
    for number, row in enumerate(rows, 1):
        if len(row) != len(rows[0]):
            raise _refusal(f"row {number} has {len(row)} cells, but row 1 has {len(rows[0])}.")
    layout = Layout(rows)
    if (starts := len(layout.cells(START))) != 1:
        raise _refusal(f"the grid needs one start and has {starts}.")
    if not layout.cells(TARGET):
        raise _refusal("the grid has no target.")
    if max(layout.width, layout.height) > LARGEST_SIDE:
        raise _refusal(f"a side of the grid may have at most {LARGEST_SIDE} cells.")
    return layout


def _read_row(line: str, number: int) -> str:
    # People and spreadsheets put one separator between all cells. Any other gap might mean floor.
    if re.fullmatch(r"\S(( |\t|[,;] ?)\S)+", line):
        line = re.sub(r"[ \t,;]", "", line)
    row = line.upper().replace("G", TARGET)
    if stranger := row.strip(START + TARGET + WALL + FLOOR):
        raise _refusal(f"line {number} holds {stranger[0]!r}, which is not a cell.")
    return row


def _refusal(cause: str) -> InputError:
    return InputError(f"{cause} {_LEGEND}", "env.layout")
