"""Replacing files atomically, arrays without pickle, and the lock that marks a live worker."""

import fcntl
import os
import time
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

from ..envs.errors import InputError

Arrays = dict[str, np.ndarray]


def typed_path(text: str | Path) -> Path:
    """With ~ as the home folder. Unlike Path.expanduser, it takes ~name for no user as it is."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


@contextmanager
def replacing(path: Path, durable: bool = False) -> Iterator[IO[bytes]]:
    """Write a file that takes the place of `path` only once it is whole.

    A `durable` one also survives a power cut.
    """
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def replace_text(path: Path, text: str, durable: bool = False) -> None:
    with replacing(path, durable) as file:
        file.write(text.encode())


def save_arrays(
    path: Path, arrays: Mapping[str, Any], durable: bool = False, compress: bool = False
) -> None:
    with replacing(path, durable) as file:
        (np.savez_compressed if compress else np.savez)(file, allow_pickle=False, **arrays)


def load_arrays(path: Path) -> Arrays:
    try:
        with path.open("rb") as file:
            return dict(np.lib.npyio.NpzFile(file, allow_pickle=False))
    except FileNotFoundError:
        raise InputError(f"{path} does not exist.") from None
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is damaged ({error}). Restore it from a copy.") from None


def under(prefix: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    """The arrays named `prefix`/x, by x."""
    start = f"{prefix}/"
    return {
        key.removeprefix(start): value for key, value in arrays.items() if key.startswith(start)
    }


def prefixed(prefix: str, arrays: Mapping[str, Any]) -> Arrays:
    """The inverse of `under`."""
    return {f"{prefix}/{key}": np.asarray(value) for key, value in arrays.items()}


def try_lock(path: Path) -> IO[bytes] | None:
    """An open file that holds the lock until it is closed or its process dies, or None."""
    file = path.open("ab")
    # A viewer's probe holds the lock for an instant.
    for _ in range(20):
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(0.005)
        else:
            return file
    file.close()
    return None


def is_locked(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        return False
    return False
