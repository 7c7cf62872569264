"""Asking where to save a file."""

from collections.abc import Callable
from pathlib import Path

from ..store.files import check_destination, replace_text, typed_path
from .dialogs import Confirm, Prompt
from .page import Page


def ask_to_save(page: Page, text: str, name: str) -> None:
    ask_where(page, lambda path: replace_text(path, text), name)


def ask_where(page: Page, save: Callable[[Path], None], name: str, lead: str = "The file:") -> None:
    """`name` is the suggestion. A file that exists is replaced only after a question."""

    def write(path: Path) -> None:
        with page.reporting():
            save(path)
            page.notify(f"Saved {path}.", markup=False)

    def write_or_ask(path: Path | None) -> None:
        if path and path.exists():
            question = Confirm("Replace", f"{path} exists. Replace it?")
            page.app.push_screen(question, lambda yes: write(path) if yes else None)
        elif path:
            write(path)

    page.app.push_screen(Prompt("Save", lead, name, _file_path), write_or_ask)


def _file_path(name: str) -> Path:
    path = typed_path(name.strip())
    check_destination(path, overwrite=True)
    return path
