"""robustness."""

from ..store.run import Run
from .page import Page


def open_robustness(page: Page, run: Run) -> None:
    raise NotImplementedError
