"""The command line. A command imports what it needs when it runs, so that start-up stays quick."""

import sys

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
    help="A workbench for quantum reinforcement learning. With no command, it opens the workbench.",
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

app.callback(invoke_without_command=True)(workbench)
app.command()(train)
app.command()(resume)
app.command()(stop)
app.command("list")(list_runs)
app.command()(show)
app.command()(watch)
app.command()(replay)
app.command("eval")(evaluate)
app.command()(diagnose)
app.command()(verify)
app.command()(robustness)
app.command()(export)
app.command()(overlay)
app.command()(rename)
app.command()(delete)
app.command()(trust)
app.command()(presets)
app.command()(settings)
app.command()(pretrain)
app.command()(doctor)
app.command()(bench)
app.command()(compare)
app.command("import")(import_folder)
app.command()(sweep)
app.command()(reproduce)


def main() -> None:
    # A terminal that cannot show a character gets a stand-in, not a traceback.
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        with interrupted_by_signals():
            app(prog_name="qrltui")
    except (InputError, TrainingError) as error:
        say(f"Error: {error}", console=err)
        sys.exit(2 if isinstance(error, InputError) else 1)
