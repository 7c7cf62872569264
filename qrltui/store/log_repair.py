"""Making a log fit its checkpoint again, after it was cut short, damaged or saved elsewhere."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from .files import open_plain, replacing, set_aside
from .logs import BLOCK_BYTES, Mark, header_line, is_header, mark_of

_NUMBER = rb"[-+]?(?:(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?|nan|inf)"


@dataclass(frozen=True)
class LogRepair:
    path: Path
    columns: tuple[str, ...]
    step: int
    mark: Mark
    """Of the log once it is repaired."""
    is_intact: bool
    lost: int = 0
    """Rows that the checkpoint counts and the log no longer has."""
    is_altered: bool = False
    """It differs in more than its byte-order mark, line ends, quotes and blank lines."""

    def apply(self) -> Mark:
        if not self.is_intact:
            if self.lost or self.is_altered:
                set_aside(self.path)
            with replacing(self.path, durable=True) as file:
                file.writelines(islice(_lines(self.path, self.columns, self.step), self.mark.lines))
        return self.mark


def plan_repair(
    path: Path,
    columns: tuple[str, ...],
    step: int,
    size: int,
    lines: int | None,
    checksum: int | None,
) -> LogRepair:
    """For a checkpoint at `step`, which knows the log's `size` then, and perhaps the rest."""
    found = mark_of(path, size)
    if found == (size, lines, checksum):
        return LogRepair(path, columns, step, found, is_intact=True)
    mark = Mark()
    for line in islice(_lines(path, columns, step), lines):
        mark = mark.after(line)
    is_altered = mark.size != size or checksum not in (None, mark.checksum)
    lost = (lines or mark.lines) - mark.lines
    is_intact = mark == found and not (is_altered or lost)
    return LogRepair(path, columns, step, mark, is_intact, lost, is_altered)


def _lines(path: Path, columns: tuple[str, ...], step: int) -> Iterator[bytes]:
    """The header, and then each readable row up to `step`, as the worker writes them."""
    yield header_line(columns)
    if not os.path.lexists(path):
        return
    row, place = re.compile(b",".join([_NUMBER] * len(columns))), columns.index("step")
    with open_plain(path) as file:
        for line in iter(partial(file.readline, BLOCK_BYTES), b""):
            cells = line.replace(b'"', b"").strip(b"\0\r\n ")
            if row.fullmatch(cells):
                if float(cells.split(b",")[place]) <= step:
                    yield cells + b"\n"
            elif _is_other_header(line, columns):
                return


def _is_other_header(line: bytes, columns: tuple[str, ...]) -> bool:
    """The rows under it may have their columns in another order."""
    return all(name.encode() in line.lower() for name in columns) and not is_header(line, columns)
