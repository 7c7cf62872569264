"""The scale of a chart's axis, and its ticks."""

import math
from dataclasses import dataclass

import numpy as np

# Keeps the width of a range finite.
_LARGEST = 1e300


@dataclass(frozen=True)
class Axis:
    """`low` and `high` are powers of ten on a log axis."""

    low: float
    high: float
    is_log: bool = False

    @classmethod
    def around(cls, values: np.ndarray, is_log: bool = False) -> "Axis":
        """Values that cannot be shown never set the range."""
        shown = scaled(values, is_log)
        shown = shown[np.isfinite(shown)]
        low, high = (float(shown.min()), float(shown.max())) if shown.size else (0.0, 1.0)
        if high - low <= 1e-6 * abs(high) or high - low < 1e-30:
            margin = abs(high) / 10 if abs(high) > 1e-30 else 1.0
            low, high = low - margin, high + margin
        return cls(low, high, is_log)

    def place(self, values: np.ndarray) -> np.ndarray:
        """From 0 at `low` to 1 at `high`; NaN for what cannot be shown."""
        return (scaled(values, self.is_log) - self.low) / (self.high - self.low)

    def ticks(self, most: int) -> list[tuple[float, str]]:
        """The places and labels of at most `most` round values, or else of the two ends."""
        span = self.high - self.low
        unit = 10.0 ** math.floor(math.log10(span / max(most, 2)))
        for step in (unit * factor for factor in (1, 2, 2.5, 5, 10, 20)):
            first, last = math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9)
            if last - first < most and not (self.is_log and step % 1):
                break
        marks = [index * step for index in range(first, last + 1)]
        if len(marks) < 2 or (self.is_log and step % 1):
            decimals = -math.floor(math.log10(span / 20))
            return [(end, self._label(round(self.low + end * span, decimals))) for end in (0, 1)]
        return [((mark - self.low) / span, self._label(mark)) for mark in marks]

    def _label(self, mark: float) -> str:
        return short_number(10**mark, 2) if self.is_log else short_number(mark, 9)


def scaled(values: np.ndarray, is_log: bool) -> np.ndarray:
    values = np.asarray(values, float)
    values = np.where(abs(values) < _LARGEST, values, np.nan)
    return np.log10(np.where(values > 0, values, np.nan)) if is_log else values


def short_number(value: float, digits: int = 3) -> str:
    value = float(f"{value:.{digits}g}") + 0.0
    for suffix, size in (("G", 1e9), ("M", 1e6), ("k", 1e3)):
        if size <= abs(value) < 1000 * size:
            return f"{value / size:.9g}{suffix}"
    return f"{value:.9g}".replace("e-0", "e-").replace("e+", "e")
