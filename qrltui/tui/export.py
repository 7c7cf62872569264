"""export."""

from ..store.run import Run
from .page import Page


def open_export(page: Page, run: Run) -> None:
    raise NotImplementedError
