"""A sweep: a folder of ordinary runs, and a record of what each is to be."""

import os
import re
import resource
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from .. import control, groups
from ..config import Choices
from ..envs.errors import InputError, did_you_mean
from ..plan import Plan, budget_shortfall, make_plan
from ..store.files import replace_text
from ..store.run import Run
from ..store.runs import Runs
from .axes import Axis, make_axis, short_keys, short_value
from .search import Search

RECORD = "sweep.json"
_LONGEST_LABEL = 80
RESUMABLE = ("new", "stopped", "interrupted")
# For what the engine and the logs open, beside one lock for each job.
_SPARE_FILES = 256


class Variant(BaseModel, frozen=True):
    label: str
    """The name of its folder."""
    values: Choices
    settings: Choices
    """Fully resolved, so that a later change to a preset or a default does not reach it."""


class Record(BaseModel, frozen=True):
    format: Literal[1] = 1
    vary: dict[str, str | list[Any]]
    samples: int | None
    search_seed: int
    variants: list[Variant]


@dataclass(frozen=True)
class Sweep:
    name: str
    runs: Runs
    record: Record

    @property
    def folder(self) -> Path:
        return self.runs.folder / self.name

    @property
    def variants(self) -> list[Variant]:
        return self.record.variants

    @property
    def axes(self) -> list[Axis]:
        return [make_axis(key, given) for key, given in self.record.vary.items()]

    @property
    def started(self) -> list[Run]:
        return [run for variant in self.variants if (run := self.run_of(variant))]

    def name_of(self, variant: Variant) -> str:
        return f"{self.name}/{variant.label}"

    def run_of(self, variant: Variant) -> Run | None:
        return groups.existing_run(self.runs, self.name_of(variant))

    def state_of(self, variant: Variant) -> str:
        return run.status.state if (run := self.run_of(variant)) else "new"

    def has_spent_budget(self, variant: Variant) -> bool:
        run = self.run_of(variant) if variant.settings.get("simulator.budget") else None
        is_stopped = run and run.status.state == "stopped"
        return bool(run and is_stopped and budget_shortfall(run.plan, run.status.executions))

    def to_train(self, machine: Choices | None = None, retry: bool = False) -> dict[str, Plan]:
        """The checked plans, by run name, of the variants that wait to be started or resumed."""
        states = (*RESUMABLE, "failed") if retry else RESUMABLE
        plans = {}
        for variant in self.variants:
            if self.state_of(variant) not in states or self.has_spent_budget(variant):
                continue
            name, settings = self.name_of(variant), variant.settings | (machine or {})
            if run := self.run_of(variant):
                changes = {key: settings[key] for key in groups.MACHINE_SETTINGS}
                plans[name] = control.resumed_plan(run, changes)
            else:
                self.runs.check_new_name(name)
                plans[name] = make_plan(settings)
        return plans

    def make_jobs(self, plans: dict[str, Plan]) -> list[control.Job]:
        """The first thing that writes to disk. `plans` come from `to_train`."""
        _allow_open_files(len(plans) + _SPARE_FILES)
        self._store()
        with ExitStack() as locks:
            jobs = []
            for name, plan in plans.items():
                jobs.append(groups.job_for(self.runs, name, plan))
                locks.enter_context(jobs[-1].lock)
            locks.pop_all()
        return jobs

    def stop(self) -> list[Run]:
        """Ask the variants that are training or queued to save and end, and return them."""
        if not (busy := groups.stop_all(self.started)):
            raise InputError(f"no variant of '{self.name}' is training.")
        return busy

    def _store(self) -> None:
        if not is_sweep(self.runs, self.name):
            self.runs.private_folder()
            self.folder.mkdir(parents=True, exist_ok=True)
            replace_text(self.folder / RECORD, self.record.model_dump_json(), durable=True)


def plan_sweep(search: Search, runs: Runs, name: str | None = None, stem: str = "") -> Sweep:
    """Check every variant and change nothing. A stored sweep must have this very definition.

    With no `name`, the sweep is the first of `stem`, `stem`-2, … that is free or is this sweep.
    """
    points = search.points()
    plans = [_checked_plan(search, point) for point in points]
    variants = [
        Variant(
            label=_label(number, len(points), point),
            values=point,
            settings=plan.config.as_choices(),
        )
        for number, (point, plan) in enumerate(zip(points, plans, strict=True), 1)
    ]
    vary = {axis.key: axis.given for axis in search.axes}
    record = Record(vary=vary, samples=search.samples, search_seed=search.seed, variants=variants)
    if name is None:
        stem = _safe(stem or "-".join([control.env_stem(plans[0]), *short_keys([*vary]).values()]))
        names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        name = next(name for name in names if _is_free_or_same(runs, name, record))
    if not is_sweep(runs, name):
        runs.check_new_name(name)
    elif difference := _difference(open_sweep(runs, name).record, record):
        remedy = "Choose another name, or give only the sweep's name to go on with it."
        raise InputError(f"the sweep '{name}' exists with {difference}. {remedy}", "name")
    return Sweep(name, runs, record)


def is_sweep(runs: Runs, name: str) -> bool:
    is_inside = not name.startswith("/") and ".." not in name.split("/")
    return is_inside and os.path.isfile(runs.folder / name / RECORD)  # noqa: PTH113


def open_sweep(runs: Runs, name: str) -> Sweep:
    name = name.rstrip("/")
    if not is_sweep(runs, name):
        hint = did_you_mean(name, sweep_names(runs))
        raise InputError(
            f"there is no sweep '{name}' in {runs.folder}.{hint} "
            "`qrltui sweep --list` shows the sweeps."
        )
    path = runs.folder / name / RECORD
    try:
        return Sweep(name, runs, Record.model_validate_json(path.read_bytes()))
    except (OSError, ValidationError):
        raise InputError(f"{path} is damaged. Restore it from a copy.") from None


def sweep_names(runs: Runs) -> list[str]:
    paths = (path for depth in (1, 2, 3) for path in runs.folder.glob("*/" * depth + RECORD))
    return sorted(path.parent.relative_to(runs.folder).as_posix() for path in paths)


def overview(runs: Runs) -> list[dict[str, Any]]:
    """Each sweep's name, the keys that it varies, and a tally of its variants' states."""
    found = []
    for name in sweep_names(runs):
        try:
            sweep = open_sweep(runs, name)
            keys, states = [*sweep.record.vary], tally([*map(sweep.state_of, sweep.variants)])
        except InputError:
            keys, states = [], "damaged"
        found.append({"name": name, "vary": keys, "states": states})
    return found


def tally(states: list[str]) -> str:
    """As in "6 finished, 2 failed"."""
    return ", ".join(f"{number:,} {state}" for state, number in Counter(states).most_common())


def _checked_plan(search: Search, point: Choices) -> Plan:
    try:
        return make_plan(search.choices(point))
    except InputError as error:
        # Options may have been refused for holding a credential.
        shown = point | ({"simulator.options": "…"} if "simulator.options" in point else {})
        values = ", ".join(f"{key} = {short_value(value)}" for key, value in shown.items())
        raise InputError(f"{error.reason} (In the variant with {values}.)", error.key) from None


def _label(number: int, total: int, point: Choices) -> str:
    """The number alone keeps labels apart, whatever is cut or replaced in the rest."""
    words = short_keys([*point])
    parts = [f"{words[key]}={short_value(value).strip('[]')}" for key, value in point.items()]
    return _safe("_".join([str(number).zfill(len(str(total))), *parts]))


def _safe(text: str) -> str:
    """A folder name that needs no quoting in a shell."""
    return re.sub(r"[^A-Za-z0-9_.=+-]+", "-", text)[:_LONGEST_LABEL].strip(".-") or "sweep"


def _is_free_or_same(runs: Runs, name: str, record: Record) -> bool:
    if is_sweep(runs, name):
        return not _difference(open_sweep(runs, name).record, record)
    return not os.path.lexists(runs.folder / name)


def _difference(stored: Record, wanted: Record) -> str | None:
    if [*stored.vary] != [*wanted.vary]:
        return f"the axes {', '.join(stored.vary)}"
    if len(stored.variants) != len(wanted.variants):
        return f"{len(stored.variants):,} variants, not {len(wanted.variants):,}"
    for old, new in zip(stored.variants, wanted.variants, strict=True):
        if difference := groups.first_difference(old.settings, new.settings):
            return difference
        if old.label != new.label:
            return f"the variant {old.label}, not {new.label}"
    return None


def _allow_open_files(needed: int) -> None:
    """Shells often allow only 256 or 1,024. A detached worker inherits the higher limit."""
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    try:
        if 0 <= allowed < needed:
            resource.setrlimit(resource.RLIMIT_NOFILE, (needed, most))
    except (ValueError, OSError):
        raise InputError(
            f"the sweep needs {needed:,} open files, and this system allows {most:,}. "
            "Use fewer variants, or have the limit (ulimit -Hn) raised."
        ) from None
