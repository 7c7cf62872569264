"""What a process claims on its machine: a private folder, and cores. A kill frees both."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import IO

import psutil

from ..envs.errors import InputError
from ..store.files import is_locked, try_lock

# Ray keeps its sockets some 70 bytes further down, and their paths are limited to 103.
_LONGEST_TEMPORARY = 10


@contextmanager
def scratch_folder(for_sockets: bool = False) -> Iterator[Path]:
    """Also clears away the folders of processes that were killed."""
    temporary = tempfile.gettempdir()
    root = _own_folder("/tmp" if for_sockets and len(temporary) > _LONGEST_TEMPORARY else temporary)
    for owner in root.glob("*/owner"):
        if not is_locked(owner):
            shutil.rmtree(owner.parent, ignore_errors=True)
    folder = Path(tempfile.mkdtemp(dir=root, prefix=""))
    # Locked before it appears, or another process would take it for stale.
    lock = try_lock(folder / "draft")
    assert lock
    (folder / "draft").rename(folder / "owner")
    with lock:
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def go_home(home: str) -> None:
    """Where a node has the driver's folder, relative paths mean what they do there."""
    with suppress(OSError):
        os.chdir(home)


def keep_to_cores(wanted: int) -> list[IO[bytes]]:
    """Pin this process to the idlest cores that no other trial has, for as long as the locks live.

    Ray only counts cores. It leaves a process free to take all, as the engines would.
    """
    if not hasattr(os, "sched_setaffinity"):
        return []
    root, allowed = _own_folder(tempfile.gettempdir()), os.sched_getaffinity(0)
    load = dict(enumerate(psutil.cpu_percent(0.1, percpu=True)))
    claims: dict[int, IO[bytes]] = {}
    # A node may offer more cores than it has, and then trials share them evenly.
    for layer in count():
        for core in sorted(allowed - claims.keys(), key=lambda core: load.get(core, 0)):
            path = root / f"core-{core}-{layer}"
            if len(claims) < wanted and not is_locked(path) and (lock := try_lock(path)):
                claims[core] = lock
        if len(claims) == min(wanted, len(allowed)):
            break
    for thread in psutil.Process().threads():
        with suppress(ProcessLookupError):
            os.sched_setaffinity(thread.id, claims)
    return [*claims.values()]


def _own_folder(parent: str) -> Path:
    folder = Path(parent, f"qrl-{os.getuid()}")
    folder.mkdir(0o700, exist_ok=True)
    found = folder.lstat()
    if found.st_uid != os.getuid() or found.st_mode & 0o077:
        raise InputError(f"{folder} is not yours alone. Have it removed, or set TMPDIR.")
    return folder
