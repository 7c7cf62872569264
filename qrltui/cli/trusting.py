"""`qrltui trust`."""

from typing import Annotated

import typer

from .. import trusting
from ..envs.errors import InputError
from ..envs.trust import remembered
from .common import Json, RunsDir, print_json, say
from .completion import runs_and_groups


def trust(
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[RUN | SWEEP | FILE.toml | KEY=VALUE]...",
            help="None: list what is trusted.",
            autocompletion=runs_and_groups,
        ),
    ] = None,
    forget: Annotated[bool, typer.Option("--forget", help="Take the trust back.")] = False,
    runs_dir: RunsDir = None,
    json: Json = False,
) -> None:
    """Let the modules and devices that a run, a sweep or a config names be used from now on."""
    if forget and not sources:
        raise InputError("name what to forget. `qrltui trust` lists what is trusted.", "--forget")
    code = trusting.trust(*sources, forget=forget, runs_dir=runs_dir) if sources else remembered()
    if json:
        print_json([one._asdict() for one in code])
        return
    for one in code:
        say(f"{'No longer trusted' if forget else 'Trusted'}: {one.phrase}.")
    if not code:
        say("That names no code." if sources else "Nothing has been trusted yet.")
