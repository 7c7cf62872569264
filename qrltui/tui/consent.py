"""Asking before a key runs code that a run or a file names."""

from collections.abc import Callable

from ..envs import trust
from .dialogs import Confirm
from .page import Page


def with_consent(page: Page, code: set[trust.Code], then: Callable[[], object]) -> None:
    """`code` comes from `named_code`. A yes is remembered."""
    missing = trust.untrusted(code)

    def answered(is_trusted: bool | None) -> None:
        if is_trusted:
            trust.accept(missing)
            with page.reporting():
                then()

    if missing:
        page.app.push_screen(Confirm("Run its code?", trust.question(missing)), answered)
    else:
        answered(True)
