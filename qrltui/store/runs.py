"""The folder that holds the runs: finding, creating, renaming and deleting them."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from uuid import uuid4

from ..envs.errors import InputError, did_you_mean
from ..plan import Plan
from ..text import counted
from .files import typed_path, writing_to
from .run import CONFIG, STATUS, TASK, Run
from .status import SeedStatus, Status

# Holds the queue, and folders that are being made or deleted.
PRIVATE = ".qrltui"
SWEEP_RECORD = "sweep.json"
_DEEPEST = 4
# A draft that has not changed for so many seconds was left by a command that was killed.
_ABANDONED = 3600


class Runs:
    """A name may hold slashes, which group runs in subfolders."""

    def __init__(self, folder: str | Path | None = None) -> None:
        chosen = typed_path(folder or os.environ.get("QRLTUI_RUNS") or "runs")
        # Without any .., so that the runs' paths lie within it.
        self.folder = Path(os.path.abspath(chosen))  # noqa: PTH100

    def __iter__(self) -> Iterator[Run]:
        return self._walk(self.folder, "")

    @classmethod
    def holding(cls, run: Run) -> "Runs":
        return cls(run.path.parents[run.name.count("/")])

    def find(self, reference: str | Path | Run) -> Run:
        """The run with this name, or at this path. SWEEP/N is a sweep's variant number N."""
        if isinstance(reference, Run):
            return reference
        for path in filter(_is_run, self._places(reference)):
            return Run(path, self._name_of(path))
        if group := self.group(reference):
            raise InputError(
                f"'{reference}' is a group of {counted(len(group), 'run')}. "
                f"Name one, such as '{group[0].name}'."
            )
        if len(numbered := self._variants_numbered(str(reference))) == 1:
            return numbered[0]
        hint = did_you_mean(str(reference), (run.name for run in self))
        raise InputError(
            f"there is no run '{reference}' in {self.folder}.{hint} `qrltui list` shows the runs."
        )

    def group(self, reference: str | Path) -> list[Run]:
        """The runs in the subfolder with this name or path. None, if that is a run itself."""
        places = self._places(reference)
        for path in () if any(map(_is_run, places)) else places:
            if self.folder in path.parents and os.path.isdir(path):  # noqa: PTH112
                return list(self._walk(path, f"{self._name_of(path)}/"))
        return []

    def find_all(self, reference: str | Path | Run) -> list[Run]:
        """A group's runs, or the one run."""
        if isinstance(reference, Run):
            return [reference]
        return self.group(reference) or [self.find(reference)]

    def free_name(self, stem: str) -> str:
        names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        return next(name for name in names if not os.path.lexists(self.folder / name))

    def check_new_name(self, name: str) -> None:
        parts = name.split("/")
        if not name.isprintable() or any(
            part.strip() in ("", ".", "..", PRIVATE) for part in parts
        ):
            reason = f"{name!r} does not name a folder inside {self.folder}. Choose another."
            raise InputError(reason, "name")
        if len(parts) > _DEEPEST or any(len(os.fsencode(part)) > 200 for part in parts):
            raise InputError("it is too long for a folder. Choose a shorter one.", "name")
        if os.path.lexists(self.folder / name):
            reason = f"'{name}' is already taken. Choose another name, or resume that run."
            raise InputError(reason, "name")
        for parent in Path(name).parents[:-1]:
            if _is_run(self.folder / parent) or (self.folder / parent).is_file():
                raise InputError(f"'{name}' would lie inside '{parent}'. Choose another.", "name")

    @contextmanager
    def creating(self, name: str, plan: Plan) -> Iterator[Run]:
        """A draft folder, which becomes the run `name` if the block succeeds, else vanishes."""
        self.check_new_name(name)
        draft = Run(self._scratch_path("draft"), name)
        self._clear_leftovers()
        try:
            with writing_to(self.folder):
                for folder in ("checkpoints", "recordings"):
                    (draft.path / folder).mkdir(parents=True)
                seeds = [SeedStatus(seed=seed) for seed in plan.config.run.seed_list]
                draft.write_plan(plan, Status(state="starting", seeds=seeds, created=time.time()))
                yield draft
            self._move(draft.path, name)
        finally:
            shutil.rmtree(draft.path, ignore_errors=True)

    def rename(self, run: Run, name: str) -> Run:
        with run.lock():
            self._move(run.path, name)
        self._prune(run.path.parent)
        return self.find(name)

    def delete(self, run: Run) -> None:
        """Refuses a run that is training. Links are removed, and never followed."""
        with run.lock() as lock, writing_to(run.path):
            if run.path.is_symlink():
                run.path.unlink()
            else:
                doomed = self._out_of_sight(run.path)
                # NFS keeps a stand-in for an open file, and with it the folder.
                lock.close()
                shutil.rmtree(doomed)
        self._prune(run.path.parent)

    def private_folder(self) -> Path:
        try:
            (self.folder / PRIVATE).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            reason = f"cannot write to {self.folder}: {error.strerror}. Use another --runs-dir."
            raise InputError(reason) from None
        return self.folder / PRIVATE

    def _places(self, reference: str | Path) -> list[Path]:
        """What `reference` may mean, a name first."""
        paths = (self.folder / reference, typed_path(reference)) if str(reference) else ()
        return [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100

    def _variants_numbered(self, reference: str) -> list[Run]:
        """Only in a sweep: elsewhere `1_old` is a name of its own, which `1` must not delete."""
        sweep, _, number = reference.rpartition("/")
        records = (place / SWEEP_RECORD for place in self._places(sweep))
        if not (number.isdecimal() and any(map(os.path.isfile, records))):
            return []
        start = f"{number.lstrip('0')}_"
        return [run for run in self.group(sweep) if run.path.name.lstrip("0").startswith(start)]

    def _name_of(self, path: Path) -> str:
        is_ours = self.folder in path.parents
        return path.relative_to(self.folder).as_posix() if is_ours else path.name

    def _scratch_path(self, kind: str) -> Path:
        return self.private_folder() / f"{kind}-{uuid4().hex}"

    def _out_of_sight(self, path: Path) -> Path:
        """Where it can be done, so that a deletion that is killed leaves no half of a run."""
        if self.folder in path.parents:
            with suppress(OSError, InputError):
                return path.rename(self._scratch_path("deleted"))
        return path

    def _clear_leftovers(self) -> None:
        for kind in ("draft", "deleted"):
            for path in self.private_folder().glob(f"{kind}-*"):
                with suppress(OSError):
                    if path.lstat().st_mtime < time.time() - _ABANDONED:
                        shutil.rmtree(path)

    def _move(self, source: Path, name: str) -> None:
        self.check_new_name(name)
        try:
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            # Fails rather than replace a run that appeared since the check.
            source.rename(self.folder / name)
        except OSError as error:
            raise InputError(f"cannot use '{name}': {error.strerror}.", "name") from None

    def _prune(self, folder: Path) -> None:
        """Remove the group folders that have become empty."""
        with suppress(OSError):
            while folder != self.folder and folder.is_relative_to(self.folder):
                folder.rmdir()
                folder = folder.parent

    def _walk(self, folder: Path, prefix: str) -> Iterator[Run]:
        try:
            names = sorted(entry.name for entry in os.scandir(folder) if _is_folder(entry))
        except OSError:
            return
        for name in names:
            if _is_run(folder / name):
                yield Run(folder / name, prefix + name)
            # Whoever made a group chose where its links lead, so only the user's own are followed.
            elif prefix and (folder / name).is_symlink():
                continue
            elif name != PRIVATE and prefix.count("/") + 1 < _DEEPEST:
                yield from self._walk(folder / name, f"{prefix}{name}/")


def _is_folder(entry: os.DirEntry[str]) -> bool:
    """Unlike `entry.is_dir`, this does not raise for a link that leads in a circle."""
    return os.path.isdir(entry)  # noqa: PTH112


def _is_run(path: Path) -> bool:
    """Two of a run's files must be there: other programs' folders have a config.toml too."""
    marks = (os.path.lexists(path / name) for name in (STATUS, CONFIG, TASK, "episodes.csv"))
    return sum(marks) >= 2
