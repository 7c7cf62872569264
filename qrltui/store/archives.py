""".npz files that may be damaged or hostile: sizes and types are checked before any is loaded."""

import math
import os
import tokenize
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from ..machine import total_memory
from ..text import format_bytes
from .formats import DamagedError

Arrays = dict[str, np.ndarray]
Shape = tuple[int | None, ...]
"""None stands for any length."""
WHOLE, NUMBERS, TEXT = "iu", "biuf", "U"
"""Kinds of dtype."""

MOST_ARRAYS = 10_000
MOST_UNPACKED = 500_000_000
"""Bytes that a file may grow to by being unpacked."""
_HEADER_BYTES = 10_000
_BROKEN = (
    *(OSError, EOFError, zipfile.BadZipFile, zlib.error, RuntimeError, MemoryError),
    # NumPy parses a header as a Python literal.
    *(ValueError, TypeError, OverflowError, SyntaxError, tokenize.TokenError),
)


def read_archive(file: IO[bytes], path: Path) -> Arrays:
    """Each array is read to its end, where the archive's checksum of it is compared."""
    most = min(max(os.fstat(file.fileno()).st_size, MOST_UNPACKED), total_memory() // 2)
    try:
        with zipfile.ZipFile(file) as archive:
            entries = archive.infolist()
            if len(entries) > MOST_ARRAYS:
                raise ValueError(f"it has more than {MOST_ARRAYS:,} arrays")
            if sum(entry.file_size for entry in entries) > most:
                raise ValueError(f"it would take more than {format_bytes(most)}")
            return {e.filename.removesuffix(".npy"): _read_array(archive, e, most) for e in entries}
    except _BROKEN as error:
        raise DamagedError(path, str(error) or type(error).__name__) from None


def _read_array(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, most: int) -> np.ndarray:
    name = repr(entry.filename[:60])
    # The other methods unpack without a limit.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{name} is packed in an unknown way")
    with archive.open(entry) as member:
        if npy.read_magic(member) != (1, 0):
            raise ValueError(f"{name} has an unknown header")
        shape, _, dtype = npy.read_array_header_1_0(member, _HEADER_BYTES)
        if dtype.kind not in NUMBERS + TEXT or (dtype.kind != TEXT and dtype.itemsize > 8):
            raise ValueError(f"{name} holds neither plain numbers nor text")
        # An empty array takes no room, but a loop over its other axes would never end.
        extent = math.prod(max(length, 1) for length in shape)
        if math.prod(shape) * dtype.itemsize != entry.file_size - member.tell() or extent > most:
            raise ValueError(f"{name} does not hold the shape {shape} that it claims")
        member.seek(0)
        return npy.read_array(member, allow_pickle=False)


def check_arrays(
    path: Path, arrays: Arrays, shapes: Mapping[str, Shape], kinds: str = NUMBERS
) -> None:
    """Refuse a file that lacks one of `shapes`, or has it in another shape or kind."""
    for name, shape in shapes.items():
        if (array := arrays.get(name)) is None:
            raise DamagedError(path, f"it has no {name}")
        fits = array.ndim == len(shape) and all(
            wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=True)
        )
        if not fits or array.dtype.kind not in kinds:
            raise DamagedError(path, f"its {name} cannot be {array.dtype} of shape {array.shape}")
