"""verify."""

from ..store.run import Run
from .page import Page


def open_verify(page: Page, run: Run) -> None:
    raise NotImplementedError
