"""`qrltui diagnose`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..agents.startup import claim_one_device
from ..named_code import played_code
from ..sources import combine
from ..store.runs import Runs
from . import flags
from .common import Json, RunsDir
from .completion import runs_and_presets
from .consent import confirm_code
from .reports import ReportOutput
from .terminal import Ascii

if TYPE_CHECKING:
    from ..config import Choices
    from ..diagnosis.subject import Subject


def _sizes(what: str, default: str) -> Any:
    return typer.Option(metavar="N,N,...|none", help=f"{what} besides its own. Default: {default}.")


def diagnose(
    context: typer.Context,
    source: Annotated[
        str | None,
        typer.Argument(
            metavar="[RUN | PRESET | FILE.toml]",
            help="A run wins over a preset of the same name, unless flags change the agent.",
            autocompletion=runs_and_presets,
        ),
    ] = None,
    draws: Annotated[
        str | None,
        typer.Option(metavar="N", help="At each size. Default: 256, or down to 16 for large ones."),
    ] = None,
    widths: Annotated[str | None, _sizes("Qubits or modes", "2,4,6,8,10; modes 2,3,4")] = None,
    depths: Annotated[str | None, _sizes("Layers", "1,4,8,16; photonic 1,2,4")] = None,
    states: Annotated[
        str | None,
        typer.Option(metavar="N", help="Inputs that one Fisher matrix averages over. Default: 8."),
    ] = None,
    actions: Annotated[
        str | None,
        typer.Option(metavar="2^M", help="Of the Born policies. Default: the task's, rounded up."),
    ] = None,
    two_design: Annotated[
        bool, typer.Option("--two-design", help="Also try Born policies on the two-design.")
    ] = False,
    floor: Annotated[
        bool, typer.Option("--floor", help="Raise Born policies' probabilities to 1/n^2.")
    ] = False,
    as_config: Annotated[
        bool, typer.Option("--as-config", help="Take the name as a preset or file, not a run.")
    ] = False,
    env: flags.Env = None,
    learner: flags.Learner = None,
    backend: flags.Backend = None,
    ae: flags.Ae = None,
    latent: flags.Latent = None,
    layers: flags.Layers = None,
    memory: flags.Memory = None,
    search: flags.Search = None,
    c_ae: flags.CAe = None,
    seeds: flags.Seeds = None,
    seed: Annotated[str | None, typer.Option(metavar="N", help="Of the random draws.")] = None,
    steps: flags.Steps = None,
    assignments: flags.Set = None,
    engine: flags.Engine = None,
    device: Annotated[str | None, typer.Option(metavar="cpu|gpu", help="Default: cpu.")] = None,
    runs_dir: RunsDir = None,
    ascii: Ascii = False,
    json: Json = False,
    stream: Annotated[
        bool, typer.Option("--stream", help="With --json: a line of it after each circuit.")
    ] = False,
) -> None:
    """Measure a circuit's gradients and Fisher spectrum, and say whether it will train."""
    from ..diagnosis import scan
    from ..diagnosis.options import parse_options
    from ..diagnosis.terminal import progress, report

    output = ReportOutput(json, stream, ascii)
    texts = {
        "draws": draws,
        "widths": widths,
        "depths": depths,
        "states": states,
        "actions": actions,
    }
    options = parse_options(texts, two_design=two_design, floor=floor)
    subject = _subject(source, Runs(runs_dir), flags.flag_choices(context), as_config)
    claim_one_device(subject.device)
    output.show(scan.diagnose(subject, options), progress, report)


def _subject(source: str | None, runs: Runs, overrides: "Choices", as_config: bool) -> "Subject":
    from ..diagnosis.subject import changes_agent, named_run, of_config, of_run

    run = None if as_config else named_run(source, runs, overrides)
    if run and not changes_agent(overrides):
        return of_run(run, overrides)
    choices = combine(str(run.path) if run else source, overrides)
    confirm_code(played_code(choices))
    return of_config(source or "config", choices)
