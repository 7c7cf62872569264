"""Asking before a key imports a module that a run or a file names."""

from collections.abc import Callable

from ..drawing.named_code import code_question
from .dialogs import Confirm
from .page import Page


def with_consent(page: Page, code: set[str], then: Callable[[], object]) -> None:
    """`code` comes from `named_code`. A yes holds until the workbench is closed."""
    trusted = page.workbench.trusted_code

    def answered(is_trusted: bool | None) -> None:
        if is_trusted:
            trusted.update(code)
            with page.reporting():
                then()

    if code <= trusted:
        answered(True)
    else:
        page.app.push_screen(Confirm("Run its code?", code_question(code - trusted)), answered)
