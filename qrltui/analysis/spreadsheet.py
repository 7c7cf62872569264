"""Reading named columns from a CSV file, as programs write it and as spreadsheets save it."""

import csv
import io
import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ..envs.errors import InputError
from ..envs.text_files import read_text_file
from ..machine import total_memory

# Reading a file takes several times its size.
MOST_SHARE_OF_MEMORY = 0.1
_DELIMITERS = ",;\t|"
_HEADER_WITHIN_LINES = 50
_OTHER_MARK = {".": ",", ",": "."}
# 1,234 and 1.234 may each be a thousand times the other.
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_NUMBER_WITH_MARKS = re.compile(r"[+-]?\d*([.,]\d*)+([eE][+-]?\d+)?")
_GROUPING_SPACE = re.compile(r"(?<=\d)[ \u00a0\u202f'’](?=\d{3}(?!\d))")


@dataclass(frozen=True)
class Sheet:
    """The cells of the columns that were found, and the line that each row is on."""

    path: Path
    delimiter: str
    cells: dict[str, list[str]]
    lines: list[int]

    def numbers(self, column: str) -> np.ndarray:
        cells = self.cells[column]
        # What a program wrote needs none of the care below, and may have millions of rows.
        with suppress(ValueError):
            values = np.fromiter(map(float, cells), float, len(cells))
            if np.isfinite(values).all() and (
                "." not in "".join(cells) or self._decimal_mark == "."
            ):
                return values
        parsed = {cell: self._parse(column, cell) for cell in dict.fromkeys(cells)}
        return np.array([parsed[cell] for cell in cells], float)

    def whole_numbers(self, column: str) -> np.ndarray:
        values = self.numbers(column)
        for row in np.flatnonzero((values % 1 != 0) | (np.abs(values) > 2**53))[:1]:
            raise self.refusal(column, self.cells[column][row], "is not a whole number")
        return values.astype(np.int64)

    def refusal(self, column: str, cell: str, fault: str, remedy: str = "Correct it") -> InputError:
        """The error for the first place where `column` holds `cell`."""
        line = self.lines[self.cells[column].index(cell)]
        return InputError(f"{self.path}, line {line}: the {column} {cell!r} {fault}. {remedy}.")

    def _parse(self, column: str, cell: str) -> float:
        text = _plain(cell)
        if "." in text or "," in text:
            decimal = self._decimal_mark
            if decimal is None and _AMBIGUOUS.fullmatch(text):
                fault = "may have a decimal mark or a thousands separator"
                raise self.refusal(column, cell, fault, "Save it with commas and decimal points")
            decimal = decimal or "."
            grouping = _OTHER_MARK[decimal]
            if re.fullmatch(rf"[+-]?[1-9]\d{{0,2}}([{grouping}]\d{{3}})+([{decimal}]\d*)?", text):
                text = text.replace(grouping, "")
            elif grouping in text and _NUMBER_WITH_MARKS.fullmatch(text):
                fault = f"does not fit the decimal mark '{decimal}' of the other numbers"
                raise self.refusal(column, cell, fault)
            text = text.replace(decimal, ".")
        try:
            value = float(text)
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.refusal(column, cell, "is not a finite number", "Correct or remove that row")
        return value

    @cached_property
    def _decimal_mark(self) -> str | None:
        """What the first number that can be read only one way shows, or else the delimiter."""
        has_comma = False
        marked = (c for cells in self.cells.values() for c in cells if "." in c or "," in c)
        for text in map(_plain, marked):
            if _NUMBER_WITH_MARKS.fullmatch(text):
                marks = re.findall("[.,]", text)
                if not _AMBIGUOUS.fullmatch(text):
                    return marks[-1] if marks.count(marks[-1]) == 1 else _OTHER_MARK[marks[-1]]
                has_comma |= "," in marks
        return None if has_comma or self.delimiter == ";" else "."


def read_text(path: Path) -> str:
    """The text of a plain or gzipped file of data."""
    return read_text_file(path, int(MOST_SHARE_OF_MEMORY * total_memory()))


def parse_sheet(path: Path, text: str, columns: Mapping[str, Sequence[str]]) -> Sheet:
    """`columns` gives the headings that each column may have, best first.

    The header is the line that names the first column and the most others. Whatever stands above
    it is a title.
    """
    try:
        return _sheet(path, io.StringIO(text, newline=None).readlines(), columns)
    except csv.Error as error:
        raise InputError(f"{path} is not a CSV file ({error}). Save it as CSV.") from None


def _sheet(path: Path, lines: list[str], columns: Mapping[str, Sequence[str]]) -> Sheet:
    start, delimiter, header = _find_header(path, lines, columns)
    places = _places(header, columns)
    if twice := [n for n, i in places.items() if _headings(header).count(_headings(header)[i]) > 1]:
        raise InputError(f"{path}, line {start + 1}: there are two {twice[0]} columns. Keep one.")
    least, most = max(places.values()) + 1, len(header)
    reader = csv.reader(lines[start + 1 :], delimiter=delimiter, skipinitialspace=True)
    # One flat list, because a list for each row would keep the garbage collector busy.
    flat: list[str] = []
    numbers = []
    for row in reader:
        # Files that were joined end to end repeat their header.
        if row == header or not "".join(row).strip():
            continue
        numbers.append(start + 1 + reader.line_num)
        if len(row) < least or (len(row) > most and "".join(row[most:]).strip()):
            raise InputError(
                f"{path}, line {numbers[-1]}: it has {len(row)} cells and the header has {most}. "
                "Correct or remove that row; numbers with decimal commas need quotes or semicolons."
            )
        flat += row[:least]
    cells = {name: list(map(str.strip, flat[place::least])) for name, place in places.items()}
    return Sheet(path, delimiter, cells, numbers)


def _find_header(
    path: Path, lines: list[str], columns: Mapping[str, Sequence[str]]
) -> tuple[int, str, list[str]]:
    needed = next(iter(columns))
    candidates = [
        (index, delimiter, row)
        for index, line in enumerate(lines[:_HEADER_WITHIN_LINES])
        for delimiter in _DELIMITERS
        for row in csv.reader([line], delimiter=delimiter, skipinitialspace=True)
        if needed in _places(row, columns)
    ]
    if not candidates:
        found = f"It starts with {lines[0].strip()[:60]!r}" if lines else "It is empty"
        raise InputError(
            f"{path} has no '{columns[needed][0]}' column. {found}. Give it a header such as "
            f"{','.join(names[0] for names in columns.values())}."
        )
    return max(candidates, key=lambda candidate: len(_places(candidate[2], columns)))


def _places(header: list[str], columns: Mapping[str, Sequence[str]]) -> dict[str, int]:
    headings = _headings(header)
    known = {column: [n for n in names if n in headings] for column, names in columns.items()}
    return {column: headings.index(names[0]) for column, names in known.items() if names}


def _headings(header: list[str]) -> list[str]:
    return [re.sub(r"[\s_-]+", "_", cell.strip().lower()) for cell in header]


def _plain(cell: str) -> str:
    return _GROUPING_SPACE.sub("", cell).replace("−", "-")
