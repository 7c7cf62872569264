"""A sweep: a folder of ordinary runs, and a record of what each is to be."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from .. import control, groups
from ..cluster.launch import Launched, launch
from ..cluster.options import Executor
from ..config import Choices
from ..envs.errors import InputError, did_you_mean
from ..envs.trust import Code, require
from ..named_code import named_code
from ..plan import Plan, budget_shortfall, make_plan
from ..store.files import is_locked, replace_text, try_lock
from ..store.job import Job
from ..store.run import Run
from ..store.runs import Runs
from .axes import Axis, short_keys, short_value
from .record import LONGEST_LABEL, RECORD, Record, Variant, read_record
from .search import Search

RESUMABLE = ("new", "stopped", "interrupted")


@dataclass(frozen=True)
class Sweep:
    name: str
    runs: Runs
    record: Record
    checked: dict[str, Plan] = field(default_factory=dict, compare=False, repr=False)
    """By label, the plans from which a new definition was made, so that none is made twice."""

    @property
    def folder(self) -> Path:
        return self.runs.folder / self.name

    @property
    def variants(self) -> list[Variant]:
        return self.record.variants

    @property
    def axes(self) -> list[Axis]:
        return self.record.axes

    @property
    def size(self) -> int:
        """How many variants it will have in the end."""
        return len(self.variants) + self.unproposed

    @property
    def unproposed(self) -> int:
        """The variants that Optuna has yet to choose."""
        wanted = self.record.tuning.proposes and self.record.samples
        return max(wanted - len(self.variants), 0) if wanted else 0

    @property
    def search(self) -> Search:
        """Its axes and draws."""
        return Search(axes=self.axes, samples=self.record.samples, seed=self.record.search_seed)

    @property
    def is_driven(self) -> bool:
        return is_locked(self.folder / "lock")

    @property
    def is_busy(self) -> bool:
        return self.is_driven or any(run.is_busy for run in self.started)

    @property
    def stop_path(self) -> Path:
        """Ray's driver stops every variant, and proposes no more, when this file exists."""
        return self.folder / "stop"

    @property
    def started(self) -> list[Run]:
        return [run for variant in self.variants if (run := self.run_of(variant))]

    @property
    def fresh_seed(self) -> int:
        """The first seed beyond all that the variants use."""
        planned = [one.settings["run.seed"] + one.settings["run.seeds"] for one in self.variants]
        return max(planned + [one.seed + 1 for run in self.started for one in run.status.seeds])

    @property
    def confirming_name(self) -> str:
        """For a run of the winner on fresh seeds."""
        return self.runs.free_name(f"{self.name}-confirmed")

    def name_of(self, variant: Variant) -> str:
        return f"{self.name}/{variant.label}"

    def run_of(self, variant: Variant) -> Run | None:
        if self.is_link(variant):
            return None
        return groups.existing_run(self.runs, self.name_of(variant))

    def is_link(self, variant: Variant) -> bool:
        """In someone else's sweep, a link could lead to any folder of ours."""
        return (self.folder / variant.label).is_symlink()

    def state_of(self, variant: Variant) -> str:
        if run := self.run_of(variant):
            return groups.member_state(run.status)
        return "damaged" if self.is_link(variant) else "new"

    def refreshed(self) -> "Sweep":
        """With the variants that Optuna has added since."""
        if not (self.unproposed and is_sweep(self.runs, self.name)):
            return self
        return self._with(read_record(self.folder / RECORD).variants[len(self.variants) :])

    def plan_for(self, point: Choices, machine: Choices) -> Plan:
        """Of a variant that Optuna considers."""
        assert self.record.base
        choices = self.record.base.choices(point) | machine
        require(named_code(choices))
        return make_plan(choices)

    def with_variant(self, point: Choices, plan: Plan) -> "Sweep":
        """Stores it too. Only for the process that is `driving`."""
        longer = self._with([_variant(len(self.variants) + 1, self.size, point, plan)])
        longer._write()
        return longer

    def has_spent_budget(self, variant: Variant) -> bool:
        run = self.run_of(variant) if variant.settings.get("simulator.budget") else None
        try:
            is_stopped = run and run.status.state == "stopped"
            return bool(run and is_stopped and budget_shortfall(run.plan, run.status.executions))
        except InputError:
            return False

    def to_train(
        self,
        machine: Choices | None = None,
        retry: bool = False,
        warn: Callable[[str], object] = lambda reason: None,
    ) -> dict[str, Plan]:
        """The checked plans, by run name, of the variants that wait to be started or resumed.

        `warn` hears of those that cannot go on, such as for a damaged checkpoint.
        """
        states = (*RESUMABLE, "failed") if retry else RESUMABLE
        plans = {}
        for variant in self.variants:
            if self.state_of(variant) not in states or self.has_spent_budget(variant):
                continue
            name, settings = self.name_of(variant), variant.settings | (machine or {})
            if not (run := self.run_of(variant)):
                self.runs.check_new_name(name)
                known = self.checked.get(variant.label) if settings == variant.settings else None
                plans[name] = known or make_plan(settings)
            elif isinstance(plan := groups.resumable_plan(run, settings), Plan):
                plans[name] = plan
            else:
                warn(plan)
        return plans

    def has_work(self, plans: dict[str, Plan]) -> bool:
        return bool(plans or (self.unproposed and not self.is_driven))

    def make_jobs(self, plans: dict[str, Plan]) -> list[Job]:
        """The first thing that writes to disk. `plans` come from `to_train`."""
        groups.allow_open_files(len(plans))
        self._store()
        return groups.jobs_for(self.runs, plans)

    def start_on_ray(
        self,
        plans: dict[str, Plan],
        executor: Executor,
        machine: Choices | None = None,
        detach: bool = True,
    ) -> Launched:
        groups.allow_open_files(self.size)
        if self.unproposed and (base := self.record.base):
            # The driver has nobody to ask.
            require(set().union(*(named_code(base.choices(one)) for one in self.search.points())))
        own = {"sweep": self.name, "record": self.record.model_dump(), "machine": machine or {}}
        return launch(self.runs, plans, executor, detach, **own)

    @contextmanager
    def driving(self) -> Iterator[None]:
        """Stores the sweep. Only one driver at a time may judge its variants and add to them."""
        self._store()
        if not (lock := try_lock(self.folder / "lock")):
            raise InputError(f"'{self.name}' is still training on Ray. Wait, or stop it first.")
        with lock:
            self.stop_path.unlink(missing_ok=True)
            yield

    def stop(self) -> list[Run]:
        """Ask the variants that are training or queued to save and end, and return them."""
        if is_driven := self.is_driven:
            replace_text(self.stop_path, "")
        if not (busy := groups.stop_all(self.refreshed().started)) and not is_driven:
            raise InputError(f"no variant of '{self.name}' is training.")
        return busy

    def _with(self, further: list[Variant]) -> "Sweep":
        variants = [*self.variants, *further]
        return replace(self, record=self.record.model_copy(update={"variants": variants}))

    def _store(self) -> None:
        if not is_sweep(self.runs, self.name):
            self.runs.private_folder()
            self.folder.mkdir(parents=True, exist_ok=True)
            self._write()

    def _write(self) -> None:
        replace_text(self.folder / RECORD, self.record.model_dump_json(), durable=True)


def plan_sweep(search: Search, runs: Runs, name: str | None = None, stem: str = "") -> Sweep:
    """Check every variant and change nothing. A stored sweep must have this very definition.

    With no `name`, the sweep is the first of `stem`, `stem`-2, … that is free or is this sweep.
    """
    tuning = search.tuning
    tuning.check(search.samples)
    points = search.points()
    plans = [_checked_plan(search, point) for point in points]
    variants = [
        _variant(number, len(points), point, plan)
        for number, (point, plan) in enumerate(zip(points, plans, strict=True), 1)
    ]
    if tuning.proposes:
        # Optuna has nothing to learn from yet, so its first variants are the random draws.
        variants = variants[: tuning.under_way(len(points))]
    vary = {axis.key: axis.given for axis in search.axes}
    try:
        record = Record(
            vary=vary,
            samples=search.samples,
            search_seed=search.seed,
            variants=variants,
            tuning=tuning,
            base=search.base if tuning.proposes else None,
        )
    except ValidationError as error:
        raise InputError(f"this cannot be stored: {error.errors()[0]['msg']}.", "--vary") from None
    if name is None:
        stem = _safe(stem or "-".join([control.env_stem(plans[0]), *short_keys([*vary]).values()]))
        names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        name = next(name for name in names if _is_free_or_same(runs, name, record))
    if not is_sweep(runs, name):
        runs.check_new_name(name)
        checked = {one.label: plan for one, plan in zip(variants, plans, strict=False)}
        return Sweep(name, runs, record, checked)
    if difference := _difference(open_sweep(runs, name).record, record):
        remedy = "Choose another name, or give only the sweep's name to go on with it."
        raise InputError(f"the sweep '{name}' exists with {difference}. {remedy}", "name")
    return Sweep(name, runs, record).refreshed()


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
    return Sweep(name, runs, read_record(runs.folder / name / RECORD))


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


def _variant(number: int, total: int, point: Choices, plan: Plan) -> Variant:
    label = _label(number, total, point)
    return Variant(label=label, values=point, settings=plan.config.as_choices())


def _label(number: int, total: int, point: Choices) -> str:
    """The number alone keeps labels apart, whatever is cut or replaced in the rest."""
    words = short_keys([*point])
    parts = [f"{words[key]}={short_value(value).strip('[]')}" for key, value in point.items()]
    return _safe("_".join([str(number).zfill(len(str(total))), *parts]))


def _safe(text: str) -> str:
    """A folder name that needs no quoting in a shell."""
    return re.sub(r"[^A-Za-z0-9_.=+-]+", "-", text)[:LONGEST_LABEL].strip(".-") or "sweep"


def _is_free_or_same(runs: Runs, name: str, record: Record) -> bool:
    if is_sweep(runs, name):
        try:
            return not _difference(open_sweep(runs, name).record, record)
        except InputError:
            return False
    return not os.path.lexists(runs.folder / name)


def _difference(stored: Record, wanted: Record) -> str | None:
    if [*stored.vary] != [*wanted.vary]:
        return f"the axes {', '.join(stored.vary)}"
    if stored.tuning != wanted.tuning:
        return " ".join(stored.tuning.flags) or "neither ASHA nor Optuna"
    if wanted.tuning.proposes:
        for part in ("vary", "samples", "search_seed"):
            if getattr(stored, part) != getattr(wanted, part):
                return f"{part} = {getattr(stored, part)!a}"
    elif len(stored.variants) != len(wanted.variants):
        return f"{len(stored.variants):,} variants, not {len(wanted.variants):,}"
    for old, new in zip(stored.variants, wanted.variants, strict=False):
        if difference := groups.first_difference(old.settings, new.settings):
            return difference
        if old.label != new.label:
            return f"the variant {old.label}, not {new.label}"
    return None


def code_of_sweep(sweep: Sweep) -> set[Code]:
    """A variant that has begun goes on by its own config, whatever the sweep's record says."""
    begun = [run.config.as_choices() for run in sweep.started if run.status.state != "damaged"]
    return set().union(*map(named_code, [*begun, *(one.settings for one in sweep.variants)]))
