"""The command line. A command imports what it needs when it runs, so that start-up stays quick."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ..envs.errors import InputError, TrainingError
from .common import err, say
from .compare import compare
from .importing import import_folder
from .reproduce import reproduce

app = typer.Typer(
    help="A workbench for quantum reinforcement learning. With no command, it opens the workbench.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

COMMANDS: list = []
for command in COMMANDS:
    app.command()(command)
app.command()(compare)
app.command("import")(import_folder)
app.command()(reproduce)


def main() -> None:
    # A terminal that cannot show a character gets a stand-in, not a traceback.
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app(prog_name="qrltui")
    except (InputError, TrainingError) as error:
        say(f"Error: {error}", console=err)
        sys.exit(2 if isinstance(error, InputError) else 1)
