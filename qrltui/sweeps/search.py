"""What a user asks of a sweep: a base, the axes, and a grid or a number of random draws."""

import math
import random
import shlex
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from .. import sources
from ..cluster.options import Executor, Tuning
from ..config import Choices, choices_toml, flatten
from ..envs.errors import InputError, did_you_mean
from ..store.files import typed_path
from .axes import MOST_VARIANTS, Axis, make_axis

_TABLE, _VARY = "sweep.", "sweep.vary."
_OPTIONS = (
    "preset",
    "samples",
    "search_seed",
    "vary",
    *Tuning.model_fields,
    *Executor.model_fields,
)
_DRAWS_PER_SAMPLE = 200
# The tuned preset of each variant's environment and backend, as with no source on a command line.
_AUTO = "auto"


class Base(BaseModel, frozen=True):
    """What a search varies, without the file that it may have come from."""

    preset: str | None
    """None if `settings` are all that there is."""
    settings: Choices

    def choices(self, point: Choices) -> Choices:
        if self.preset is None:
            return sources.apply_overrides(self.settings, flatten(point))
        if self.preset not in (_AUTO, *sources.presets()):
            raise InputError(f"there is no preset {self.preset!r}.")
        source = None if self.preset == _AUTO else self.preset
        return sources.combine(source, self.settings | flatten(point))


@dataclass(frozen=True)
class Search:
    source: str | None = None
    """A preset or a config file."""
    fixed: Choices = field(default_factory=dict)
    axes: list[Axis] = field(default_factory=list)
    samples: int | None = None
    """None asks for the whole grid."""
    seed: int = 0
    tuning: Tuning = field(default_factory=Tuning)
    executor: Executor = field(default_factory=Executor)

    @property
    def base(self) -> Base:
        is_file = self.source is not None and self.source not in sources.presets()
        fixed = self.choices({}) if is_file else self.fixed
        fixed = {key: sources.anchored(key, value, Path.cwd()) for key, value in fixed.items()}
        return Base(preset=None if is_file else self.source or _AUTO, settings=fixed)

    def with_options(self, options: Choices) -> "Search":
        """`options` are those of Tuning and Executor, by name."""
        tuning, executor = self.tuning.changed(options), self.executor.changed(options)
        return replace(self, tuning=tuning, executor=executor)

    def with_flags(
        self, fixed: Choices, axes: list[Axis], samples: int | None, seed: int | None
    ) -> "Search":
        """Flags override a file: they may fix what it varies, or vary what it fixes."""
        for axis in axes:
            if axis.key in fixed:
                raise InputError("it is both set and varied. Drop one.", axis.key)
        by_key = {axis.key: axis for axis in [*self.axes, *axes] if axis.key not in fixed}
        samples = self.samples if samples is None else samples
        if seed is not None and samples is None:
            raise InputError("a grid draws nothing. Add --samples, or drop it.", "--search-seed")
        return replace(
            self,
            fixed=self.fixed | fixed,
            axes=list(by_key.values()),
            samples=samples,
            seed=self.seed if seed is None else seed,
        )

    def points(self) -> list[Choices]:
        """Each variant's values, by key."""
        if not self.axes:
            raise InputError("nothing varies. Add a setting, as in --vary circuit.layers=1,2,3.")
        rows = self._grid() if self.samples is None else self._draws(self.samples)
        return [dict(zip((axis.key for axis in self.axes), row, strict=True)) for row in rows]

    def choices(self, point: Choices) -> Choices:
        """What `qrltui train` would train, given the variant's values as `--set`."""
        choices = sources.combine(self.source, self.fixed | flatten(point))
        return {key: value for key, value in choices.items() if not key.startswith(_TABLE)}

    def command_line(self, name: str = "") -> str:
        words = ["qrltui", "sweep", *sources.arguments(self.source, self.fixed)]
        for axis in self.axes:
            words += ["--vary", f"{axis.key}={axis.text}"]
        if self.samples is not None:
            words += ["--samples", str(self.samples), "--search-seed", str(self.seed)]
        words += [*self.tuning.flags, *self.executor.flags]
        return shlex.join([*words, *(["--name", name] if name else [])])

    def as_toml(self) -> str:
        """A file for `read_search`, with no path that depends on where it is put."""
        base = self.base
        options: Choices = {"sweep.preset": base.preset} if base.preset else {}
        if self.samples is not None:
            options |= {"sweep.samples": self.samples, "sweep.search_seed": self.seed}
        varied = {axis.key: _as_entry(axis, Path.cwd()) for axis in self.axes}
        options |= flatten({"sweep": self.tuning.given | self.executor.given})
        # As one table with quoted keys, so that the axes keep their order.
        return choices_toml(options | {"sweep.vary": varied} | base.settings)

    def _grid(self) -> list[tuple[Any, ...]]:
        lists = [axis.grid_values() for axis in self.axes]
        if (size := math.prod(map(len, lists))) > MOST_VARIANTS:
            raise InputError(
                f"the grid has {size:,} variants, and a sweep holds {MOST_VARIANTS:,}. "
                "List fewer values, or draw some with --samples."
            )
        return list(product(*lists))

    def _draws(self, count: int) -> list[tuple[Any, ...]]:
        """No two are alike."""
        if not 1 <= count <= MOST_VARIANTS:
            raise InputError(f"{count} is not allowed. Use 1 to {MOST_VARIANTS:,}.", "samples")
        # Python keeps the sequence of random() the same in every version.
        chance = random.Random(self.seed).random
        rows: dict[str, tuple[Any, ...]] = {}
        for _ in range(_DRAWS_PER_SAMPLE * count):
            row = tuple(axis.draw(chance()) for axis in self.axes)
            rows[repr(row)] = row
            if len(rows) == count:
                return list(rows.values())
        reason = f"the axes give only {len(rows):,} different variants. Draw fewer, or use a grid."
        raise InputError(reason, "samples")


def read_search(source: str | None) -> Search:
    """From a preset, a config file, or a config file with a [sweep] table."""
    choices = sources.load_source(source) if source else {}
    if source is None or not any(key.startswith(_TABLE) for key in choices):
        return Search(source)
    folder = typed_path(source).absolute().parent
    fixed, options, axes = {}, {}, []
    for key, value in choices.items():
        if key.startswith(_VARY):
            axis = make_axis(key.removeprefix(_VARY), value)
            axes.append(make_axis(axis.key, _as_entry(axis, folder)))
        elif key.startswith(_TABLE):
            options[key.removeprefix(_TABLE)] = value
        else:
            fixed[key] = value
    _check_options(options, source)
    search = Search(source, {}, axes, options.get("samples"), options.get("search_seed", 0))
    try:
        search = search.with_options(options)
    except InputError as error:
        option = str(error.key).removeprefix("--").replace("-", "_")
        raise InputError(error.reason, f"{source}, sweep.{option}") from None
    if preset := options.get("preset"):
        return replace(search, source=None if preset == _AUTO else preset, fixed=fixed)
    return search


def _as_entry(axis: Axis, folder: Path) -> str | list[Any]:
    """The axis as a file has it, with its paths taken from `folder`."""
    if not isinstance(axis.values, list):
        return axis.text
    return [sources.anchored(axis.key, value, folder) for value in axis.values]


def _check_options(options: Choices, path: str) -> None:
    for name, value in options.items():
        if name not in _OPTIONS:
            reason = f"[sweep] has only {', '.join(_OPTIONS)}.{did_you_mean(name, _OPTIONS)}"
        elif name == "vary":
            reason = "it is not a table. Write [sweep.vary], and under it KEY = [A, B]."
        elif name == "preset" and value not in (_AUTO, *sources.presets()):
            reason = f"there is no preset {value!r}.{did_you_mean(str(value), sources.presets())}"
        elif name in ("samples", "search_seed") and (type(value) is not int or value < 0):
            reason = f"{value!r} is not allowed. Use a whole number ≥ 0."
        else:
            continue
        raise InputError(reason, f"{path}, sweep.{name}")
