"""What a newcomer types before reading the help."""

from typing import Any

from typer.core import TyperGroup

from ..envs.errors import InputError
from .consent import AskingCommand


class HelpfulGroup(TyperGroup):
    """`help [COMMAND]` is `[COMMAND] --help`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        return super().parse_args(ctx, [*args[1:2], "--help"] if args[:1] == ["help"] else args)


class HelpfulCommand(AskingCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        flags = {flag for parameter in self.params for flag in parameter.opts}
        unknown = {word.partition("=")[0] for word in args} - flags
        if "--qubits" in unknown and "--latent" in flags:
            raise InputError("there is no option --qubits. --latent N sets the circuit's width.")
        return super().parse_args(ctx, args)
