"""Keeping a run's folder level with its copy on a node, whatever files it holds."""

import os
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ..envs.errors import TrainingError
from ..store.files import open_plain, replacing
from ..store.run import CONFIG, STATUS, TASK

_CONTROLS = ("lock", "stop")
# A node has no say in what the run is.
_DEFINITION = (CONFIG, TASK)
_TAIL = 256


class Change(NamedTuple):
    name: str
    """The file's path within the run's folder."""
    content: bytes | None
    """None if the file is gone."""
    offset: int = 0
    """Above 0, `content` is appended there."""


class _Seen(NamedTuple):
    inode: int
    size: int
    written: int
    tail: bytes


def whole_folder(folder: Path) -> list[Change]:
    """All that a node needs to go on with the run."""
    return [Change(name, (folder / name).read_bytes()) for name in _files(folder)]


class Follower:
    """Tells what has changed in a folder since it last looked."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._seen: dict[str, _Seen] = {}
        self.changes()

    def last_written(self) -> float:
        return max((self._folder / name).stat().st_mtime for name in _files(self._folder))

    def changes(self) -> list[Change]:
        """In the order to apply them in.

        They are read in reverse, so that a checkpoint is never ahead of the logs that come with
        it, nor a final status ahead of its checkpoint.
        """
        names = sorted(set(_files(self._folder)) | self._seen.keys(), key=_stage, reverse=True)
        found = [self._change(name) for name in names if name not in _DEFINITION]
        return [change for change in reversed(found) if change]

    def _change(self, name: str) -> Change | None:
        try:
            file = (self._folder / name).open("rb")
        except FileNotFoundError:
            return Change(name, None) if self._seen.pop(name, None) else None
        with file:
            now, seen = os.fstat(file.fileno()), self._seen.get(name)
            if seen and seen[:3] == (now.st_ino, now.st_size, now.st_mtime_ns):
                return None
            offset, tail = 0, b""
            if seen and seen.inode == now.st_ino and seen.size < now.st_size:
                # Inodes are reused, so a file that was replaced may look as if it had grown.
                file.seek(seen.size - len(seen.tail))
                if file.read(len(seen.tail)) == seen.tail:
                    offset, tail = seen.size, seen.tail
            file.seek(offset)
            content = file.read(now.st_size - offset)
        tail = (tail + content[-_TAIL:])[-_TAIL:]
        self._seen[name] = _Seen(now.st_ino, offset + len(content), now.st_mtime_ns, tail)
        return Change(name, content, offset)


def apply(folder: Path, changes: list[Change], may_define: bool = False) -> None:
    """Logs reach the disk before a checkpoint does, as they do in the worker."""
    paths = [_path_within(folder, change.name, may_define) for change in changes]
    # A node's copy need not outlive a power cut.
    is_kept, was_checkpoint = not may_define, False
    for path, (name, content, offset) in zip(paths, changes, strict=True):
        if is_kept and _is_checkpoint(name) and not was_checkpoint:
            _sync_logs(folder)
        was_checkpoint = _is_checkpoint(name)
        if content is None:
            path.unlink(missing_ok=True)
        elif not offset:
            path.parent.mkdir(parents=True, exist_ok=True)
            # A log that was cut back comes whole, and the stored checkpoint depends on it.
            is_durable = is_kept and (_is_checkpoint(name) or path.suffix == ".csv")
            with replacing(path, is_durable) as file:
                file.write(content)
        else:
            # The driver writes to worker.log too. Checkpoints hold the lengths of other logs.
            _append(path, content, None if path.suffix == ".log" else offset)


def _append(path: Path, content: bytes, offset: int | None) -> None:
    with open_plain(path, "ab") as file:
        if offset not in (None, file.tell()):
            raise TrainingError(f"{path} was changed while the run trained. Restore it.")
        file.write(content)


def _sync_logs(folder: Path) -> None:
    for path in folder.glob("*.csv"):
        with path.open("rb") as file:
            os.fsync(file.fileno())


def _path_within(folder: Path, name: str, may_define: bool) -> Path:
    parts = PurePosixPath(name).parts
    reserved = _CONTROLS if may_define else (*_CONTROLS, *_DEFINITION)
    is_plain = parts and name.isprintable() and not any(part[0] in "./" for part in parts)
    if is_plain and parts[0].lower() not in reserved:
        path = folder.resolve().joinpath(*parts)
        if path.resolve() == path:
            return path
    raise TrainingError(f"a node sent the file {name!r}, which has no place in {folder}.")


def _files(folder: Path) -> list[str]:
    """Without links and pipes, and without hidden files, which are those being written."""
    names = []
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        paths = (Path(parent, name) for name in files if not name.startswith("."))
        names += [path.relative_to(folder).as_posix() for path in paths if _is_plain(path)]
    return [name for name in names if name not in _CONTROLS]


def _is_plain(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def _is_checkpoint(name: str) -> bool:
    return name.startswith("checkpoints/")


def _stage(name: str) -> tuple[bool, bool, bool, str]:
    return name == STATUS, name.endswith("latest.npz"), _is_checkpoint(name), name
