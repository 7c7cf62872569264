"""Where an export goes, and in which formats."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..envs.errors import InputError, did_you_mean
from ..store.files import check_destination, typed_path
from ..store.run import Run
from .formats import FORMATS

_BY_SUFFIX = {suffix: name for name, own in FORMATS.items() for suffix in own.suffixes}


@dataclass(frozen=True)
class Destination:
    path: Path
    is_folder: bool
    formats: tuple[str, ...]
    """None stands for all that apply."""

    def file(self, name: str, piece: str = "") -> Path:
        """Where a piece of the format `name` goes."""
        path = self.path / FORMATS[name].file if self.is_folder else self.path
        if name == "tensorboard":
            return path / piece
        return path.with_stem(f"{path.stem}-{piece}") if piece else path


def default_folder(run: Run) -> str:
    return f"{run.name.replace('/', '-')[-200:]}-export"


def destination(
    run: Run, output: str | Path | None, formats: Sequence[str], has_observation: bool
) -> Destination:
    """`output` is a file if it has a suffix, unless it is a folder or ends with a slash."""
    names = tuple(dict.fromkeys(map(_known, formats)))
    if output is not None and not str(output).strip():
        raise InputError("it is empty. Name a file or a folder.", "output")
    path = Path(default_folder(run)) if output is None else typed_path(output)
    suffix = path.suffix.lower()
    is_folder = output is None or os.path.isdir(path) or str(output).endswith("/")  # noqa: PTH112
    if is_folder or not re.fullmatch(r"\.[a-z][a-z0-9]*", suffix) or names == ("tensorboard",):
        check_folder(run, path)
        return Destination(path, True, names)
    # Whether a file may be replaced is settled for each piece, once they are known.
    check_destination(path, overwrite=True)
    if len(names) > 1:
        raise InputError(f"{path} is one file, for {len(names)} formats. Name a folder.", "output")
    implied = "qasm2" if suffix == ".qasm" and has_observation else _BY_SUFFIX.get(suffix)
    if not names and not implied:
        reason = f"{path} names no format. End it with one of {', '.join(_BY_SUFFIX)}, or with /."
        raise InputError(reason, "output")
    name = names[0] if names else str(implied)
    if implied not in (None, name) and not FORMATS[name].file.endswith(suffix):
        usual = Path(FORMATS[name].file).suffix
        raise InputError(f"{path} would hold {name}. End it with {usual}.", "output")
    return Destination(path, False, (name,))


def check_folder(run: Run, path: Path) -> None:
    existing = next(place for place in (path, *path.parents) if os.path.lexists(place))
    if not existing.is_dir():
        raise InputError(f"{existing} is a file. Name a folder.", "output")
    if existing == path and path.samefile(run.path):
        raise InputError("that is the run's own folder. Name another.", "output")


def _known(name: str) -> str:
    if name.lower() not in FORMATS:
        hint = did_you_mean(name.lower(), FORMATS)
        raise InputError(f"there is no '{name}'.{hint} Use {', '.join(FORMATS)}.", "format")
    return name.lower()
