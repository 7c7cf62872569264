"""What a sweep varies: a setting with a list of values, or with a range to draw from."""

import math
from dataclasses import dataclass
from typing import Any

from ..config import find_setting, format_value, parse_value, plain_key
from ..envs.errors import InputError
from ..groups import MACHINE_SETTINGS

MOST_VARIANTS = 1024
SYNTAX = "A,B,C, or a range: uniform:LOW:HIGH, log:LOW:HIGH or int:LOW:HIGH"
_KINDS = ("uniform", "log", "int")


@dataclass(frozen=True)
class Range:
    """Both ends belong to it."""

    low: float
    high: float
    is_log: bool
    is_whole: bool

    def at(self, share: float) -> float:
        """The value `share` of the way along, with no more digits than the range calls for."""
        if self.is_log:
            value = self.low * (self.high / self.low) ** share
            span = min(value, self.high - self.low)
        else:
            span = self.high - self.low
            value = self.low + share * span
        if self.is_whole:
            return round(value)
        return min(max(round(value, 3 - math.floor(math.log10(span))), self.low), self.high)

    def draw(self, chance: float) -> float:
        """The value for a uniform draw from [0, 1)."""
        if self.is_whole and not self.is_log:
            # Rounding would give the two ends half the chance of the others.
            return int(self.low) + int(chance * (self.high - self.low + 1))
        return self.at(chance)


@dataclass(frozen=True)
class Axis:
    key: str
    given: str | list[Any]
    """As the user gave it: a flag's text, or a file's list."""
    values: list[Any] | Range

    @property
    def text(self) -> str:
        """What follows KEY= in a flag."""
        if isinstance(self.given, str):
            return self.given
        texts = map(format_value, self.given)
        is_text = (isinstance(value, str) for value in self.given)
        pairs = zip(texts, is_text, strict=True)
        return ",".join(f'"{text}"' if quote and "," in text else text for text, quote in pairs)

    def grid_values(self) -> list[Any]:
        values = self.values
        if not isinstance(values, Range):
            return values
        if values.is_whole and not values.is_log and values.high - values.low < MOST_VARIANTS:
            return list(range(int(values.low), int(values.high) + 1))
        raise InputError(
            f"a grid cannot hold all of {self.text}. Give a number of points, as in "
            f"{self.text}:4, or of --samples for a random search.",
            self.key,
        )

    def draw(self, chance: float) -> Any:
        if isinstance(self.values, Range):
            return self.values.draw(chance)
        return self.values[int(chance * len(self.values))]


def make_axis(key: str, given: Any) -> Axis:
    find_setting(key)
    if key in MACHINE_SETTINGS:
        raise InputError("one worker trains all variants, so this cannot vary. Set it.", key)
    if not isinstance(given, str | list):
        raise InputError(f"{given!r} is not a list of values. Write [A, B] or a range.", key)
    values = given if isinstance(given, list) else _parse(key, given.strip())
    if not isinstance(values, Range):
        if not 0 < len(values) <= MOST_VARIANTS:
            raise InputError(f"it needs from 1 to {MOST_VARIANTS:,} values. Write {SYNTAX}.", key)
        for place, value in enumerate(values):
            if value in values[:place]:
                raise InputError(f"{format_value(value)} is there twice. Drop one.", key)
    return Axis(key, given, values)


def parse_axes(assignments: list[str]) -> list[Axis]:
    """Axes from texts of the form KEY=VALUES."""
    axes: dict[str, Axis] = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise InputError(
                f"'{assignment}' has no values. Write KEY=VALUES, as in circuit.layers=1,2,3."
            )
        if (key := plain_key(key)) in axes:
            raise InputError("it is varied twice. Give all its values at once.", key)
        axes[key] = make_axis(key, text)
    return list(axes.values())


def short_keys(keys: list[str]) -> dict[str, str]:
    """Each key's last word, unless two keys share it."""
    words = [key.rpartition(".")[2] for key in keys]
    pairs = zip(keys, words, strict=True)
    return {key: word if words.count(word) == 1 else key for key, word in pairs}


def short_value(value: Any) -> str:
    """For a table or a label: one line."""
    text = f"{value:.10g}" if isinstance(value, float) else format_value(value)
    return " ".join(text.replace(", ", ",").split()) or '""'


def _parse(key: str, text: str) -> list[Any] | Range:
    setting = find_setting(key)
    kind = type(setting.default) if setting else None
    if kind in (int, float, None) and text.partition(":")[0].lower() in _KINDS and ":" in text:
        return _parse_range(key, text, is_whole=kind is int)
    if kind not in (tuple, None) and text.startswith("[") and text.endswith("]"):
        text = text[1:-1]
    items = _split(text) if text else []
    if "" in items:
        raise InputError(f"'{text}' has an empty value. Remove the spare comma.", key)
    values = [parse_value(key, item) for item in items]
    if kind in (int, float) and (words := [value for value in values if isinstance(value, str)]):
        raise InputError(f"'{words[0]}' is not a number. Write {SYNTAX}.", key)
    return values


def _parse_range(key: str, text: str, is_whole: bool) -> list[Any] | Range:
    kind, *parts = text.split(":")
    kind = kind.lower()
    numbers = [parse_value(key, part) for part in parts]
    are_numbers = all(type(n) in (int, float) and abs(n) < 1e100 for n in numbers)
    if len(numbers) not in (2, 3) or not are_numbers:
        remedy = f"Write {kind}:LOW:HIGH, or {kind}:LOW:HIGH:POINTS."
        raise InputError(f"'{text}' is not a range. {remedy}", key)
    low, high, *points = numbers
    is_whole |= kind == "int"
    if float(low) >= float(high):
        raise InputError(f"'{text}' does not rise. Put the lower end first.", key)
    if kind == "log" and low < 1e-100:
        raise InputError("a log range cannot reach 0. Start above it, or list the values.", key)
    if is_whole and (low % 1 or high % 1):
        raise InputError(f"'{text}' gives whole numbers. Make its ends whole too.", key)
    span = Range(float(low), float(high), kind == "log", is_whole)
    if not points:
        return span
    if points[0] % 1 or not 2 <= points[0] <= MOST_VARIANTS:
        raise InputError(f"'{text}' needs from 2 to {MOST_VARIANTS:,} points.", key)
    last = int(points[0]) - 1
    return list(dict.fromkeys(span.at(point / last) for point in range(last + 1)))


def _split(text: str) -> list[str]:
    """At the commas outside brackets and quotes."""
    items, depth, quote = [""], 0, ""
    for character in text:
        if quote:
            quote = "" if character == quote else quote
        elif character in "\"'":
            quote = character
        else:
            depth += (character in "[{(") - (character in "]})")
        if character == "," and not depth and not quote:
            items.append("")
        else:
            items[-1] += character
    return [item.strip() for item in items]
