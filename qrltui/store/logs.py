"""episodes.csv and metrics.csv: appended to by the worker, followed by any number of viewers."""

import io
import os
from pathlib import Path

import numpy as np

from ..agents.settings import AgentSettings
from ..envs.errors import InputError
from .files import Arrays, replacing

EPISODE_COLUMNS = ("seed", "episode", "step", "return", "length", "seconds")
_WHOLE_NUMBERS = ("seed", "episode", "step", "length")


def metric_columns(settings: AgentSettings) -> tuple[str, ...]:
    return ("seed", "step", "seconds", *settings.metrics)


class LogWriter:
    def __init__(self, path: Path, columns: tuple[str, ...], keep_bytes: int = 0) -> None:
        """Continue the first `keep_bytes` of the log; the rest is ahead of the checkpoint."""
        self._path, self._columns = path, columns
        size = path.stat().st_size if path.exists() else 0
        if size < keep_bytes:
            raise InputError(f"{path} is shorter than its checkpoint says. Restore it from a copy.")
        if size > keep_bytes or not size:
            # A new file, not a shortened one, so that viewers notice and start over.
            with replacing(path) as file:
                kept = path.read_bytes()[:keep_bytes] if keep_bytes else b""
                file.write(kept or ",".join(columns).encode() + b"\n")

    def append(self, rows: Arrays) -> None:
        line = ",".join(_format(name, rows[name]) for name in self._columns) + "\n"
        values = zip(*(rows[name].tolist() for name in self._columns), strict=True)
        with self._path.open("a") as file:
            file.write("".join([line % row for row in values]))

    def sync(self) -> int:
        """Put the log on disk, and return its size."""
        with self._path.open("ab") as file:
            os.fsync(file.fileno())
            return file.tell()


def _format(name: str, column: np.ndarray) -> str:
    if name in _WHOLE_NUMBERS:
        return "%d"
    return "%.3f" if name == "seconds" else "%.6g" if column.dtype == np.float32 else "%.12g"


class LogReader:
    """Follows a log. Each `refresh` parses only the whole lines that are new."""

    _tail: bytes

    def __init__(self, path: Path, columns: tuple[str, ...]) -> None:
        self._path, self._names = path, columns
        self._start_over()

    @property
    def columns(self) -> Arrays:
        """One float64 array for each column, valid until the next `refresh`."""
        return dict(zip(self._names, self._buffer[:, : self.rows], strict=True))

    def refresh(self) -> bool:
        """Whether `columns` changed."""
        was_replaced, rows = self.read_new()
        block = np.stack(list(rows.values()))
        self._extend(block)
        return was_replaced or bool(block.size)

    def read_new(self) -> tuple[bool, Arrays]:
        """Whether the log began anew, and the new rows, which are not kept in `columns`."""
        try:
            file = self._path.open("rb")
        except FileNotFoundError:
            return False, self._parse(b"")
        with file:
            # A resumed worker drops lines that were ahead of its checkpoint.
            file.seek(self._offset - len(self._tail))
            was_replaced = file.read(len(self._tail)) != self._tail
            if was_replaced:
                self._start_over()
                file.seek(0)
            fresh = file.read()
        fresh = fresh[: fresh.rfind(b"\n") + 1]
        lines = fresh if self._offset else fresh.partition(b"\n")[2]
        rows = self._parse(lines)
        self._offset += len(fresh)
        self._tail = (self._tail + fresh[-256:])[-256:]
        return was_replaced, rows

    def _start_over(self) -> None:
        self._offset, self._tail, self.rows = 0, b"", 0
        self._buffer = np.empty((len(self._names), 0))

    def _parse(self, lines: bytes) -> Arrays:
        if not lines or lines.isspace():
            return {name: np.empty(0) for name in self._names}
        try:
            table = np.loadtxt(io.BytesIO(lines), delimiter=",", ndmin=2)
            return dict(zip(self._names, table.T, strict=True))
        except ValueError as error:
            raise InputError(f"{self._path} is damaged ({error}). Restore it.") from None

    def _extend(self, block: np.ndarray) -> None:
        end = self.rows + block.shape[1]
        if end > self._buffer.shape[1]:
            larger = np.empty((len(self._names), end + self.rows // 2))
            larger[:, : self.rows] = self._buffer[:, : self.rows]
            self._buffer = larger
        self._buffer[:, self.rows : end] = block
        self.rows = end
