"""Saving a comparison. A file's suffix says in which form."""

import os
from pathlib import Path

from ..envs.errors import InputError
from ..store.files import replacing
from .comparison import Comparison
from .lines import Axis
from .tables import FORMATS, as_latex

TABLE_SUFFIXES = {".txt": "text", ".json": "json", ".csv": "csv", ".tex": "latex"}
FIGURE_SUFFIXES = (".png", ".svg", ".pdf")


def check_destination(path: Path, overwrite: bool = False) -> None:
    suffixes = [*FIGURE_SUFFIXES, *TABLE_SUFFIXES]
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path} names no format. End it with one of {', '.join(suffixes)}.")
    # Path's own methods raise if a name is too long.
    if not os.path.isdir(path.parent):  # noqa: PTH112
        raise InputError(f"cannot write {path}: there is no folder {path.parent}. Make it first.")
    if os.path.lexists(path) and not overwrite:
        raise InputError(f"{path} already exists. Choose another name, or use --force.")


def is_figure(path: Path) -> bool:
    return path.suffix.lower() in FIGURE_SUFFIXES


def export(comparison: Comparison, path: Path, axis: Axis = "episodes", notes: bool = True) -> None:
    """Replaces `path`, so call `check_destination` first."""
    suffix = path.suffix.lower()
    if is_figure(path):
        from .figures import render_figure

        write_file(path, render_figure({"": comparison}, suffix[1:], axis, notes))
    elif suffix == ".tex":
        write_file(path, as_latex(comparison, path.stem).encode())
    else:
        write_file(path, FORMATS[TABLE_SUFFIXES[suffix]](comparison).encode())


def write_file(path: Path, content: bytes) -> None:
    try:
        with replacing(path) as file:
            file.write(content)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}. Choose another place.") from None
