"""The ways in which a user comes to trust code: by typing its name, or by saying so."""

import os
from collections.abc import Iterable
from itertools import product
from pathlib import Path

from .config import Choices, flatten, parse_assignments
from .envs.trust import Code, accept
from .envs.trust import forget as forget_code
from .named_code import device_code, named_code
from .store.files import typed_path
from .store.run import Run
from .store.runs import Runs
from .sweeps.axes import Axis

_CODE_KEYS = ("env.id", "env.module_folder", "env.kwargs", "circuit.custom", "simulator.")


def typed_code(typed: Choices, simulator: str = "") -> set[Code]:
    """What `typed` names by itself, so that no file adds a folder or an option to it.

    Options that were typed without a device are for `simulator`.
    """
    with_device = device_code({"simulator.name": simulator} | typed)
    found = named_code(typed) | with_device
    return {one for one in found if one.key != "simulator.name" or one.key in typed}


def varied_code(fixed: Choices, axes: Iterable[Axis]) -> set[Code]:
    """The same for a sweep's typed settings and axes."""
    lists = {
        axis.key: axis.values
        for axis in axes
        if axis.key.startswith(_CODE_KEYS) and isinstance(axis.values, list)
    }
    points = (dict(zip(lists, values, strict=True)) for values in product(*lists.values()))
    return set().union(*(typed_code(fixed | flatten(point)) for point in points))


def trust(
    *sources: str | Path | Run, forget: bool = False, runs_dir: str | Path | None = None
) -> list[Code]:
    """Trust the code that `sources` name from now on, or with `forget` no longer; and return it.

    A source is a run, a sweep, a config file, or a setting as KEY=VALUE.
    """
    code = code_of(sources, Runs(runs_dir))
    (forget_code if forget else accept)(code)
    return sorted(code)


def code_of(sources: Iterable[str | Path | Run], runs: Runs) -> set[Code]:
    found, assignments = set(), []
    for source in sources:
        if isinstance(source, str) and source.startswith(_CODE_KEYS) and "=" in source:
            assignments.append(source)
        else:
            found |= _code_of_source(source, runs)
    shared = parse_assignments(assignments)
    # A key may come twice, as two texts of one keyword do.
    return found.union(*(named_code(shared | parse_assignments([one])) for one in assignments))


def _code_of_source(source: str | Path | Run, runs: Runs) -> set[Code]:
    from .sweeps.search import read_search
    from .sweeps.sweep import code_of_sweep, is_sweep, open_sweep

    if isinstance(source, Run):
        return named_code(source.config.as_choices())
    if is_sweep(runs, str(source)):
        return code_of_sweep(open_sweep(runs, str(source)))
    if not os.path.isfile(typed_path(source)):  # noqa: PTH113
        return set().union(*(_code_of_source(run, runs) for run in runs.find_all(source)))
    search = read_search(str(source))
    points = search.points() if search.axes else [{}]
    return set().union(*(named_code(search.choices(point)) for point in points))
