"""Opening and replacing a run's files, and the lock that marks a live worker.

A run may be someone else's, so links, pipes and devices are never opened.
"""

import fcntl
import os
import shutil
import stat
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

from ..envs.errors import InputError
from ..text import format_bytes
from .archives import Arrays as Arrays
from .archives import read_archive
from .formats import DamagedError, check_format


def typed_path(text: str | Path) -> Path:
    """With ~ as the home folder. Unlike Path.expanduser, it takes ~name for no user as it is."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def check_destination(
    path: Path,
    suffixes: Sequence[str] = (),
    overwrite: bool = False,
    key: str | None = None,
    remedy: str = "use --force",
) -> None:
    """Refuse, before any work, a file that a user names and that cannot or must not be written."""
    if suffixes and path.suffix.lower() not in suffixes:
        raise InputError(f"{path} names no format. End it with one of {', '.join(suffixes)}.", key)
    # Path's own methods raise if a name is too long.
    if not os.path.isdir(path.parent):  # noqa: PTH112
        reason = f"cannot write {path}: there is no folder {path.parent}. Make it first."
        raise InputError(reason, key)
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"cannot write {path}: its folder is not writable. Choose another.", key)
    check_free(path, overwrite, key, remedy)


def check_free(
    path: Path, overwrite: bool, key: str | None = None, remedy: str = "use --force"
) -> None:
    """The part of `check_destination` that holds for a file whose folder is yet to be made."""
    if os.path.isdir(path):  # noqa: PTH112
        raise InputError(f"{path} is a folder. Move it, or name another file.", key)
    if os.path.lexists(path) and not overwrite:
        raise InputError(f"{path} already exists. Choose another name, or {remedy}.", key)


def check_plain(path: Path, most_bytes: int | None = None) -> None:
    """Refuse anything but an ordinary file. One that is missing passes."""
    try:
        facts = path.lstat()
    except FileNotFoundError:
        return
    if not stat.S_ISREG(facts.st_mode):
        raise DamagedError(path, "it is a link or not an ordinary file")
    if most_bytes and facts.st_size > most_bytes:
        raise DamagedError(path, f"it is larger than {format_bytes(most_bytes)}")


def open_plain(path: Path, mode: str = "rb", most_bytes: int | None = None) -> IO[bytes]:
    check_plain(path, most_bytes)
    return open(path, mode, opener=lambda name, flags: os.open(name, flags | os.O_NOFOLLOW, 0o666))


def read_plain(path: Path, most_bytes: int) -> bytes:
    try:
        with open_plain(path, "rb", most_bytes) as file:
            return file.read()
    except FileNotFoundError:
        raise DamagedError(path, "it is missing") from None
    except OSError as error:
        raise DamagedError(path, str(error.strerror)) from None


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """A full disk or a read-only folder becomes a refusal."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror or error}.") from None


@contextmanager
def _partial(path: Path) -> Iterator[Path]:
    """A free name beside `path`. What the block puts there then takes the place of `path`."""
    partial = path.with_name(f".{path.name}.partial")
    partial.unlink(missing_ok=True)
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def replacing(path: Path, durable: bool = False) -> Iterator[IO[bytes]]:
    """Write a file that takes the place of `path` only once it is whole.

    A `durable` one also survives a power cut.
    """
    with _partial(path) as partial, partial.open("xb") as file:
        yield file
        if durable:
            file.flush()
            os.fsync(file.fileno())


def keep_as(path: Path, other: Path) -> None:
    """Give the file a second name, under which it outlives being replaced."""
    with _partial(other) as partial:
        try:
            os.link(path, partial)
        except OSError:  # Not every file system has hard links.
            shutil.copyfile(path, partial)


def set_aside(path: Path) -> None:
    """Keep what is left of a damaged file, before it is replaced."""
    if path.exists():
        keep_as(path, path.with_name(f"{path.name}.damaged"))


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
        with open_plain(path) as file:
            arrays = read_archive(file, path)
    except FileNotFoundError:
        raise InputError(f"{path} does not exist.") from None
    except OSError as error:
        raise DamagedError(path, str(error.strerror)) from None
    if "format" in arrays:
        check_format(path, arrays["format"].tolist())
    return arrays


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
    file = open_plain(path, "ab")
    # A viewer's probe holds the lock for an instant.
    for _ in range(20):
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(0.005)
        except OSError as error:
            file.close()
            raise InputError(
                f"cannot lock {path}: {error.strerror}. Use a --runs-dir on a file system that has "
                "locks, such as a local disk."
            ) from None
        else:
            return file
    file.close()
    return None


def is_locked(path: Path) -> bool:
    try:
        with open_plain(path) as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except (OSError, DamagedError):
        return False
    return False
