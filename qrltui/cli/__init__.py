"""The command line. A command imports what it needs when it runs, so that start-up stays quick."""

import sys
from collections.abc import Callable

import typer

from ..envs.errors import InputError, TrainingError
from ..signals import interrupted_by_signals
from .bench import bench
from .common import err, say
from .compare import compare
from .diagnose import diagnose
from .doctor import doctor
from .evaluate import evaluate
from .export import export
from .guesses import HelpfulCommand, HelpfulGroup
from .importing import import_folder
from .listing import list_runs, presets, settings
from .manage import delete, overlay, rename
from .pretrain import pretrain
from .replay import replay
from .reproduce import reproduce
from .robustness import robustness
from .show import show
from .sweep import sweep
from .training import resume, stop, train
from .trusting import trust
from .verify import verify
from .workbench import watch, workbench

app = typer.Typer(
    cls=HelpfulGroup,
    help="A workbench for quantum reinforcement learning. With no command, it opens the workbench.",
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

_COMMANDS: dict[str, Callable[..., None]] = {
    "train": train,
    "resume": resume,
    "stop": stop,
    "list": list_runs,
    "show": show,
    "watch": watch,
    "replay": replay,
    "eval": evaluate,
    "diagnose": diagnose,
    "verify": verify,
    "robustness": robustness,
    "export": export,
    "overlay": overlay,
    "rename": rename,
    "delete": delete,
    "trust": trust,
    "presets": presets,
    "settings": settings,
    "pretrain": pretrain,
    "doctor": doctor,
    "bench": bench,
    "compare": compare,
    "import": import_folder,
    "sweep": sweep,
    "reproduce": reproduce,
}

app.callback(invoke_without_command=True)(workbench)
for name, command in _COMMANDS.items():
    # The workbench asks about trust in a dialog of its own.
    app.command(name, cls=None if command is watch else HelpfulCommand)(command)


def main() -> None:
    # A terminal that cannot show a character gets a stand-in, not a traceback.
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        with interrupted_by_signals():
            app(prog_name="qrltui")
    except (InputError, TrainingError) as error:
        say(f"Error: {error}", console=err)
        sys.exit(2 if isinstance(error, InputError) else 1)
