"""sweep.json: what each variant is to be. It may be someone else's, so all of it is checked."""

import json
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError, model_validator

from ..cluster.options import Tuning
from ..config import Choices
from ..store.files import read_plain
from ..store.formats import DamagedError, check_format
from ..store.runs import SWEEP_RECORD
from .axes import MOST_VARIANTS, Axis, Range, make_axis
from .search import Base

RECORD = SWEEP_RECORD
LONGEST_LABEL = 80
MOST_BYTES = 100_000_000
# What is read from a variant's settings without planning it.
_SHOWN = {"env.id": str, "run.seeds": int, "run.steps": int, "run.episodes": int}


class Variant(BaseModel, frozen=True):
    label: Annotated[str, Field(pattern=r"^[0-9][A-Za-z0-9_.=+-]*$", max_length=LONGEST_LABEL)]
    """The name of its folder."""
    values: Choices
    settings: Choices
    """Fully resolved, so that a later change to a preset or a default does not reach it."""


class Record(BaseModel, frozen=True):
    format: Literal[1] = 1
    vary: Annotated[dict[str, str | list[Any]], Field(min_length=1, max_length=64)]
    samples: Annotated[int, Field(ge=1, le=MOST_VARIANTS)] | None
    search_seed: int
    variants: Annotated[list[Variant], Field(min_length=1, max_length=MOST_VARIANTS)]
    tuning: Tuning = Tuning()
    base: Base | None = None
    """What Optuna's further variants are made from."""

    @property
    def axes(self) -> list[Axis]:
        return [make_axis(key, given) for key, given in self.vary.items()]

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if not all(key.isprintable() for key in self.vary):
            raise ValueError("a varied key is not printable")
        if len({variant.label for variant in self.variants}) < len(self.variants):
            raise ValueError("two variants share a label")
        if self.tuning.proposes and not (self.base and self.samples):
            raise ValueError("Optuna has nothing to make variants from")
        own = [self.vary, self.base.settings if self.base else {}]
        if not _is_plain([*own, *([one.values, one.settings] for one in self.variants)], depth=32):
            raise ValueError("a value is null, or nested too deeply")
        axes = self.axes
        for variant in self.variants:
            if not all(_holds(axis, variant.values.get(axis.key)) for axis in axes):
                raise ValueError(f"the values of {variant.label} are not on the axes")
            if any(type(variant.settings.get(key)) is not kind for key, kind in _SHOWN.items()):
                raise ValueError(f"the settings of {variant.label} are incomplete")
        return self


def read_record(path: Path) -> Record:
    """Viewers of a growing sweep ask often, so a file that has not changed is not parsed again."""
    try:
        facts = path.lstat()
    except OSError as error:
        raise DamagedError(path, str(error.strerror)) from None
    return _parse(path, (facts.st_ino, facts.st_size, facts.st_mtime_ns))


@lru_cache(maxsize=2)
def _parse(path: Path, stamp: tuple[int, int, int]) -> Record:
    content = read_plain(path, MOST_BYTES)
    try:
        stored = json.loads(content, parse_constant=_refuse_constant)
    except (ValueError, RecursionError) as error:
        raise DamagedError(path, str(error)) from None
    if isinstance(stored, dict):
        check_format(path, stored.get("format", 1))
    try:
        return Record.model_validate(stored)
    except ValidationError as error:
        problem = error.errors()[0]
        parts = [".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, ")]
        raise DamagedError(path, ascii(": ".join(filter(None, parts)))[1:-1]) from None


def _refuse_constant(word: str) -> None:
    raise ValueError(f"it holds {word}")


def _is_plain(value: Any, depth: int) -> bool:
    if not isinstance(value, dict | list):
        return value is not None
    items = value.values() if isinstance(value, dict) else value
    return depth > 0 and all(_is_plain(item, depth - 1) for item in items)


def _holds(axis: Axis, value: Any) -> bool:
    if isinstance(span := axis.values, Range):
        return type(value) in (int, float) and span.low <= value <= span.high
    return value in span
