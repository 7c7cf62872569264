"""What a command line has named is trusted. About other code, a terminal is asked."""

import sys
from collections.abc import Iterable
from typing import Any

import typer
from typer.core import TyperCommand

from ..config import Choices, parse_assignments
from ..envs import trust
from ..envs.trust import Code
from ..named_code import device_code
from ..plan import Plan
from ..sweeps.axes import parse_axes
from ..trusting import typed_code, varied_code

confirm_code = trust.require


class AskingCommand(TyperCommand):
    """While it runs, whatever needs trust finds its user."""

    def invoke(self, ctx: Any) -> Any:
        with trust.asking(trust.User(lambda: _typed_in(ctx), _agrees)):
            return super().invoke(ctx)


def confirm_devices(plans: Iterable[Plan], typed: Choices) -> None:
    """A worker cannot ask, so call this before making its job.

    A device may charge for every run, so a terminal is asked each time that one comes from a file.
    """
    code: set[Code] = set()
    for plan in plans:
        named = typed_code(typed, plan.config.simulator.name)
        own = device_code(plan.config.as_choices())
        trust.accept(own & named)
        code |= own - named
    if code and _agrees(code):
        trust.accept(code)
    trust.require(code)


def _typed_in(context: typer.Context) -> set[Code]:
    given = context.params
    flags = {"env.id": given.get("env"), "simulator.name": given.get("simulator")}
    words = [f"{key}={text}" for key, text in flags.items() if text]
    fixed = parse_assignments([*words, *(given.get("assignments") or [])])
    return varied_code(fixed, parse_axes(list(given.get("vary") or [])))


def _agrees(code: set[Code]) -> bool:
    """A no ends the command. A script has nobody to ask."""
    return _has_keyboard() and typer.confirm(trust.question(code), abort=True, err=True)


def _has_keyboard() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())
