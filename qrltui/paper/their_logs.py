"""Reading one seed's progress.csv."""

import re
from datetime import datetime
from pathlib import Path

import numpy as np

from ..analysis.spreadsheet import Sheet, parse_sheet, read_text
from ..envs.errors import InputError
from ..store.files import Arrays

_COLUMNS = {"score": ("score",), "eplen": ("eplen",), "time": ("ts",)}
_WHOLE_ROW = re.compile(r"\d\d:\d\d:\d\d(\.\d+)?\s*$")


def read_progress(path: Path, seed: int) -> Arrays | None:
    """The columns of our episodes.csv, or None if no episode was logged.

    Rows count in file order, since a restarted run numbers its episodes again.
    """
    text = read_text(path) if path.exists() else ""
    # A run that was killed may have left half of its last line.
    unended = text.rpartition("\n")[2]
    if "|" in text and not _WHOLE_ROW.search(unended):
        text = text.removesuffix(unended)
    if not text.strip():
        return None
    sheet = parse_sheet(path, text, _COLUMNS)
    if missing := [names[0] for column, names in _COLUMNS.items() if column not in sheet.cells]:
        raise InputError(f"{path} has no '{missing[0]}' column. Restore the file.")
    if not sheet.lines:
        return None
    lengths = sheet.whole_numbers("eplen")
    for row in np.flatnonzero(lengths < 1)[:1]:
        raise sheet.refusal("eplen", sheet.cells["eplen"][row], "is not a number of steps")
    times = np.array([_timestamp(sheet, cell) for cell in sheet.cells["time"]])
    return {
        "seed": np.full(len(lengths), seed),
        "episode": np.arange(len(lengths)),
        "step": np.cumsum(lengths),
        "return": sheet.numbers("score"),
        "length": lengths,
        # Their clock is local time, which may be set back.
        "seconds": np.maximum.accumulate(times - times[0]),
    }


def _timestamp(sheet: Sheet, cell: str) -> float:
    try:
        return datetime.fromisoformat(cell).timestamp()
    except ValueError:
        raise sheet.refusal("time", cell, "is not of the form 2024-03-21 12:48:08") from None
