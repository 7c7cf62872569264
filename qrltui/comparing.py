"""`qrltui.compare`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from .analysis import comparison, export
from .analysis.curves import load_curves
from .analysis.lines import Axis
from .analysis.tables import as_data, figure_notes
from .command_lines import run_argument
from .envs.errors import InputError
from .store.files import check_destination, typed_path
from .store.run import Run
from .store.runs import Runs


def compare(
    *sources: str | Path | Run,
    floor: float | None = None,
    optimum: float | None = None,
    window: int | None = None,
    threshold: float | None = None,
    top: int | None = None,
    output: str | Path | Iterable[str | Path] = (),
    axis: Axis = "episodes",
    notes: bool = True,
    overwrite: bool = False,
    runs_dir: str | Path | None = None,
) -> dict[str, Any]:
    """Compare runs, groups or CSV files, and return what `qrltui compare --json` prints.

    "RUN:0,1,4" picks seeds. `output` names one or more files for the figure or the table, each in
    the form that its suffix says. Without `notes` a figure has none, and the result has them as
    its "caption".
    """
    if not sources or not all(isinstance(one, str | Path | Run) for one in sources):
        raise InputError("give each run, group or CSV file as an argument, as in compare(*runs).")
    if axis not in ("episodes", "steps"):
        raise InputError(f"{axis!r} is not allowed. Use episodes, steps.", "axis")
    given: dict[str, Any] = {"window": window, "threshold": threshold}
    chosen = {name: value for name, value in given.items() if value is not None}
    recipe = comparison.Recipe(floor=floor, optimum=optimum, top=top, **chosen)
    paths = [typed_path(one) for one in ([output] if isinstance(output, str | Path) else output)]
    for path in paths:
        check_destination(path, export.SUFFIXES, overwrite)
    runs = Runs(runs_dir)
    names = [run_argument(one, runs) if isinstance(one, Run) else str(one) for one in sources]
    result = comparison.compare(load_curves(names, runs), recipe)
    for path in paths:
        export.export(result, path, axis, notes)
    return as_data(result) | ({} if notes else {"caption": " ".join(figure_notes(result))})
