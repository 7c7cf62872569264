"""`qrltui.sweep`."""

import time
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .. import control, groups
from ..cluster.options import Executor, Tuning
from ..config import flatten
from ..envs.errors import InputError, did_you_mean
from ..envs.trust import accept, require
from ..named_code import named_code
from ..store.runs import Runs
from ..trusting import typed_code
from .axes import make_axis
from .ranking import Ranker
from .report import as_data
from .search import read_search
from .sweep import plan_sweep

_OPTIONS = [*Tuning.model_fields, *Executor.model_fields]


def sweep(
    preset_or_file: str | Path | None = None,
    vary: Mapping[str, str | Sequence[Any]] | None = None,
    *,
    samples: int | None = None,
    search_seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    name: str | None = None,
    runs_dir: str | Path | None = None,
    detach: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """Train a sweep in other processes, and return its ranking as `qrltui sweep --json` has it.

    `vary` gives each key a list of values, or a range such as "log:1e-4:1e-1". `settings` is the
    command's `--set`, and `options` are its flags for Ray and Tune, such as executor="ray". The
    same call goes on where it stopped. Ctrl+C saves every variant before it raises.
    """
    for option in options.keys() - _OPTIONS:
        hint = did_you_mean(option, _OPTIONS) or " Other settings go in settings={...}."
        raise InputError(f"sweep() has no keyword '{option}'.{hint}")
    source = None if preset_or_file is None else str(preset_or_file)
    fixed, search = flatten(settings or {}), read_search(source)
    if (
        search.executor.address
        and not options.get("address")
        and options.get("executor") != "local"
    ):
        raise InputError(f"the file names {search.executor.place}. To join it, give address= too.")
    stem = Path(str(source)).stem if search.axes else ""
    lists = {key: one if isinstance(one, str) else list(one) for key, one in (vary or {}).items()}
    axes = [make_axis(key, values) for key, values in lists.items()]
    search = search.with_flags(fixed, axes, samples, search_seed).with_options(options)
    for point in search.points():
        typed = fixed | flatten({key: point[key] for key in lists})
        choices = search.choices(point)
        accept(typed_code(typed, str(choices.get("simulator.name", ""))))
        require(named_code(choices))
    found, executor = plan_sweep(search, Runs(runs_dir), name, stem), search.executor
    executor, plans = executor.checked(search.tuning), found.to_train(warn=warnings.warn)
    machine = {key: value for key, value in fixed.items() if key in groups.MACHINE_SETTINGS}
    try:
        if found.has_work(plans) and executor.is_ray:
            driver = found.start_on_ray(plans, executor, machine, detach)
            if not detach:
                driver.wait()
        elif plans:
            control.detach(*found.make_jobs(plans))
        while not detach and found.is_busy:
            time.sleep(0.25)
    except KeyboardInterrupt:
        if found.is_busy:
            found.stop()
        while found.is_busy:
            time.sleep(0.25)
        raise
    return as_data(Ranker(found).rank())
