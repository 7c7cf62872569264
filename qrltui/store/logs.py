"""episodes.csv and metrics.csv: appended to by the worker, followed by any number of viewers."""

import codecs
import io
import os
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from ..agents.settings import AgentSettings
from .files import Arrays, open_plain, replacing
from .formats import DamagedError

EPISODE_COLUMNS = ("seed", "episode", "step", "return", "length", "seconds")
_WHOLE_NUMBERS = ("seed", "episode", "step", "length")
# Logs are read in blocks of this size, and no line is as long.
BLOCK_BYTES = 2**21


def metric_columns(settings: AgentSettings) -> tuple[str, ...]:
    return ("seed", "step", "seconds", *settings.metrics)


def header_line(columns: tuple[str, ...]) -> bytes:
    return ",".join(columns).encode() + b"\n"


def is_header(line: bytes, columns: tuple[str, ...]) -> bool:
    """Also as a spreadsheet saves it."""
    names = line.removeprefix(codecs.BOM_UTF8).replace(b'"', b"").strip().lower()
    return names == header_line(columns).strip()


class Mark(NamedTuple):
    """How far a log has come. A checkpoint holds one for each log."""

    size: int = 0
    lines: int = 0
    checksum: int = 0

    def after(self, text: bytes) -> "Mark":
        lines = self.lines + text.count(b"\n")
        return Mark(self.size + len(text), lines, zlib.crc32(text, self.checksum))


def first_bytes(path: Path, size: int) -> Iterator[bytes]:
    """In blocks. A file that is shorter or missing gives fewer."""
    if size and os.path.lexists(path):
        with open_plain(path) as file:
            while block := file.read(min(BLOCK_BYTES, size - file.tell())):
                yield block


def mark_of(path: Path, size: int) -> Mark:
    mark = Mark()
    for block in first_bytes(path, size):
        mark = mark.after(block)
    return mark


class LogWriter:
    def __init__(self, path: Path, columns: tuple[str, ...], keep_bytes: int = 0) -> None:
        """Continue the first `keep_bytes` of the log; the rest is ahead of the checkpoint."""
        self._path, self._columns = path, columns
        self.mark = mark_of(path, keep_bytes)
        if self.mark.size < keep_bytes:
            raise DamagedError(path, "it is shorter than its checkpoint says")
        if not keep_bytes:
            with replacing(path) as file:
                file.write(header_line(columns))
            self.mark = self.mark.after(header_line(columns))
        elif path.stat().st_nlink > 1:
            # A copy made of hard links shares this file, and must not change with it.
            with replacing(path, durable=True) as file:
                file.writelines(first_bytes(path, keep_bytes))
        else:
            os.truncate(path, keep_bytes)

    def append(self, rows: Arrays) -> None:
        line = ",".join(_format(name, rows[name]) for name in self._columns) + "\n"
        values = zip(*(rows[name].tolist() for name in self._columns), strict=True)
        text = "".join([line % row for row in values]).encode()
        with open_plain(self._path, "ab") as file:
            file.write(text)
        self.mark = self.mark.after(text)

    def sync(self) -> int:
        """Put the log on disk, and return its size."""
        with open_plain(self._path, "ab") as file:
            os.fsync(file.fileno())
            return file.tell()


def _format(name: str, column: np.ndarray) -> str:
    if name in _WHOLE_NUMBERS:
        return "%d"
    return "%.3f" if name == "seconds" else "%.6g" if column.dtype == np.float32 else "%.12g"


class LogReader:
    """Follows a log. It keeps no rows, and parses only the whole lines that are new."""

    def __init__(self, path: Path, columns: tuple[str, ...], wanted: tuple[str, ...] = ()) -> None:
        """With `wanted`, it gives only those columns. Parsing the others would take as long."""
        self._path, self._names, self._wanted = path, columns, wanted or columns
        self._offset, self._tail, self._has_header = 0, b"", False

    def read_new(self) -> tuple[bool, Arrays]:
        """Whether the log began anew, and the new rows: one float64 array for each column."""
        anew, blocks = zip(*self.read_blocks(), strict=True)
        return anew[0], {name: np.concatenate([b[name] for b in blocks]) for name in self._wanted}

    def read_blocks(self) -> Iterator[tuple[bool, Arrays]]:
        """The same in one or more pieces, so that a long log need not fit in memory."""
        try:
            with open_plain(self._path) as file:
                # A resumed worker drops lines that were ahead of its checkpoint.
                file.seek(self._offset - len(self._tail))
                is_anew = file.read(len(self._tail)) != self._tail
                if is_anew:
                    self._offset, self._tail, self._has_header = 0, b"", False
                has_more = True
                while has_more:
                    rows, has_more = self._next_block(file)
                    yield is_anew, rows
                    is_anew = False
        except FileNotFoundError:
            yield False, self._parse(b"")
        except OSError as error:
            raise DamagedError(self._path, str(error.strerror)) from None

    def _next_block(self, file: IO[bytes]) -> tuple[Arrays, bool]:
        """Its rows, and whether more may follow."""
        file.seek(self._offset)
        block = file.read(BLOCK_BYTES)
        lines = whole = block[: block.rfind(b"\n") + 1]
        if len(block) == BLOCK_BYTES and not whole:
            raise DamagedError(self._path, "a line does not end")
        header = b""
        if not self._has_header:
            header, _, lines = whole.removeprefix(codecs.BOM_UTF8).lstrip().partition(b"\n")
            if header and not is_header(header, self._names):
                raise DamagedError(self._path, f"its columns are not {', '.join(self._names)}")
        rows = self._parse(lines)
        self._has_header |= bool(header)
        self._offset += len(whole)
        self._tail = (self._tail + whole[-256:])[-256:]
        return rows, len(block) == BLOCK_BYTES

    def _parse(self, lines: bytes) -> Arrays:
        try:
            return _parse_rows(lines, self._names, self._wanted)
        except ValueError as error:
            raise DamagedError(self._path, str(error).partition(" at row")[0]) from None


def _parse_rows(lines: bytes, columns: tuple[str, ...], wanted: tuple[str, ...]) -> Arrays:
    """Raises ValueError unless each line is a row or blank."""
    if not lines.strip():
        return {name: np.empty(0) for name in wanted}
    places = list(map(columns.index, wanted))
    table = np.loadtxt(
        io.BytesIO(lines), delimiter=",", usecols=places, ndmin=2, comments=None, quotechar='"'
    )
    if {line.count(b",") for line in lines.splitlines() if line.strip()} != {len(columns) - 1}:
        raise ValueError(f"a row does not have {len(columns)} values")
    rows = dict(zip(wanted, table.T, strict=True))
    for name in {*_WHOLE_NUMBERS, "seconds"}.intersection(wanted):
        if not (np.abs(rows[name]) < 2**62).all():
            raise ValueError(f"a row's {name} is out of range")
    return rows
