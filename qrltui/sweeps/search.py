"""What a user asks of a sweep: a base, the axes, and a grid or a number of random draws."""

import math
import random
import shlex
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

from .. import sources
from ..config import Choices, choices_toml, flatten
from ..envs.errors import InputError, did_you_mean
from ..store.files import typed_path
from .axes import MOST_VARIANTS, Axis, make_axis

_TABLE, _VARY = "sweep.", "sweep.vary."
_OPTIONS = ("preset", "samples", "search_seed", "vary")
_DRAWS_PER_SAMPLE = 200
# The tuned preset of each variant's environment and backend, as with no source on a command line.
_AUTO = "auto"


@dataclass(frozen=True)
class Search:
    source: str | None = None
    """A preset or a config file."""
    fixed: Choices = field(default_factory=dict)
    axes: list[Axis] = field(default_factory=list)
    samples: int | None = None
    """None asks for the whole grid."""
    seed: int = 0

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
        return shlex.join([*words, *(["--name", name] if name else [])])

    def as_toml(self) -> str:
        """A file for `read_search`, with no path that depends on where it is put."""
        is_file = self.source is not None and self.source not in sources.presets()
        fixed = self.choices({}) if is_file else self.fixed
        options: Choices = {} if is_file else {"sweep.preset": self.source or _AUTO}
        if self.samples is not None:
            options |= {"sweep.samples": self.samples, "sweep.search_seed": self.seed}
        varied = {axis.key: _as_entry(axis, Path.cwd()) for axis in self.axes}
        fixed = {key: sources.anchored(key, value, Path.cwd()) for key, value in fixed.items()}
        # As one table with quoted keys, so that the axes keep their order.
        return choices_toml(options | {"sweep.vary": varied} | fixed)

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
        elif name != "preset" and (type(value) is not int or value < 0):
            reason = f"{value!r} is not allowed. Use a whole number ≥ 0."
        else:
            continue
        raise InputError(reason, f"{path}, sweep.{name}")
