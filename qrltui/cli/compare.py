"""`qrltui compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ..envs.errors import InputError
from .common import Json, RunsDir, err, out, print_data, say

if TYPE_CHECKING:
    from ..analysis.comparison import Comparison
    from ..analysis.lines import Axis

_CHART_ROWS = 18


def compare(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="RUN_OR_CSV...",
            help="Runs, groups of runs, or plain or gzipped CSV files. RUN:0,1,4 picks seeds.",
        ),
    ],
    floor: Annotated[
        float | None, typer.Option(help="The return that counts as 0. Default: the environment's.")
    ] = None,
    optimum: Annotated[
        float | None, typer.Option(help="The return that counts as 1. Default: the environment's.")
    ] = None,
    window: Annotated[
        int,
        typer.Option(help="Episodes in the moving mean. The default shrinks to the shortest seed."),
    ] = 100,
    threshold: Annotated[
        float, typer.Option(help="The share of the way from floor to optimum to reach.")
    ] = 0.9,
    top: Annotated[
        int | None, typer.Option(help="Count only each run's N seeds that end best.", metavar="N")
    ] = None,
    table_format: Annotated[
        Literal["text", "json", "csv", "latex"], typer.Option("--format", help="What to print.")
    ] = "text",
    outputs: Annotated[
        list[Path] | None,
        typer.Option(
            "--output",
            "--figure",
            "-o",
            help="Also save a figure (.png .svg .pdf) or table (.txt .json .csv .tex). Repeatable.",
        ),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Let --output replace a file.")] = False,
    axis: Annotated[
        Literal["episodes", "steps"], typer.Option(help="What figures run along.")
    ] = "episodes",
    notes: Annotated[
        bool, typer.Option(help="Draw the notes under a figure, or print them for its caption.")
    ] = True,
    chart: Annotated[
        bool | None, typer.Option(help="Draw the curves above the text. Default: in a terminal.")
    ] = None,
    runs_dir: RunsDir = None,
    as_json: Json = False,
) -> None:
    """Compare learning curves: AULC, time to a threshold and final return, with intervals."""
    from ..analysis import comparison
    from ..analysis.curves import load_curves
    from ..analysis.export import SUFFIXES, export, is_figure
    from ..analysis.tables import FORMATS, figure_notes
    from ..store.files import check_destination
    from ..store.runs import Runs

    recipe = comparison.Recipe(window, threshold, floor, optimum, top)
    for path in outputs or []:
        check_destination(path, SUFFIXES, force)
    loaded = load_curves(sources, Runs(runs_dir))
    result = comparison.compare(loaded, recipe)
    # A script finds each argument's run by its place in the list.
    if (as_json or table_format == "json") and len(sources) == len(loaded) > len(result.scores):
        raise InputError(f"{result.notes[0]} Compare the others without it.")
    if as_json or table_format != "text":
        print_data(FORMATS["json" if as_json else table_format](result))
    else:
        print_comparison(result, chart, axis)
    for path in outputs or []:
        export(result, path, axis, notes)
        say(f"Saved {path}", console=err)
    if not notes and any(map(is_figure, outputs or [])):
        say(f"For the caption: {' '.join(figure_notes(result))}", console=err)


def print_comparison(
    comparison: "Comparison", chart: bool | None = None, axis: "Axis" = "episodes"
) -> None:
    from ..analysis.lines import mean_lines
    from ..analysis.tables import as_text
    from ..analysis.terminal import draw_lines
    from ..drawing.look import Look

    if out.is_terminal if chart is None else chart:
        lines, look = mean_lines(comparison, axis), Look.of(out)
        out.print(
            look.finish(draw_lines(lines, comparison.level, axis, out.width, _CHART_ROWS, look))
        )
    say(as_text(comparison, out.width if out.is_terminal else None).rstrip())
