"""Saving a comparison. A file's suffix says in which form."""

from pathlib import Path

from ..envs.errors import InputError
from ..store.files import replacing
from .comparison import Comparison
from .lines import Axis
from .tables import FORMATS, as_latex

TABLE_SUFFIXES = {".txt": "text", ".json": "json", ".csv": "csv", ".tex": "latex"}
FIGURE_SUFFIXES = (".png", ".svg", ".pdf")
SUFFIXES = (*FIGURE_SUFFIXES, *TABLE_SUFFIXES)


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
