"""What the worker remembers of a run's returns. It is saved with the checkpoint."""

from dataclasses import dataclass

import numpy as np

from ..store.status import SCORE_WINDOW

SPARKLINE_POINTS = 40
# The best checkpoint goes by fewer episodes than the score: older ones came from other weights.
BEST_WINDOW = 20


@dataclass
class Scores:
    episodes: np.ndarray  # (S,)
    recent: np.ndarray  # (S, SCORE_WINDOW), newest last; NaN until filled
    history: np.ndarray  # (n, 2): steps, and the mean score then

    @classmethod
    def empty(cls, seeds: int) -> "Scores":
        return cls(np.zeros(seeds, int), np.full((seeds, SCORE_WINDOW), np.nan), np.zeros((0, 2)))

    def add(self, rows: np.ndarray, returns: np.ndarray, steps: int) -> np.ndarray:
        """Take episodes in the order that they ended, and return each one's number in its seed."""
        numbers = np.zeros(len(rows), int)
        order = np.argsort(rows, kind="stable")
        present, firsts = np.unique(rows[order], return_index=True)
        for row, own in zip(present, np.split(order, firsts[1:]), strict=False):
            numbers[own] = self.episodes[row] + np.arange(len(own))
            self.episodes[row] += len(own)
            self.recent[row] = np.append(self.recent[row], returns[own])[-SCORE_WINDOW:]
        if (mean := self.mean) is not None:
            kept = self.history
            if len(kept) >= 10 * SPARKLINE_POINTS:
                kept = self._resampled(5 * SPARKLINE_POINTS)
            self.history = np.vstack([kept, [steps, mean]])
        return numbers

    def forget(self) -> None:
        """The next episodes are another agent's."""
        self.recent[:] = np.nan

    def count_as(self, rows: np.ndarray, value: float) -> None:
        self.recent[rows] = value

    @property
    def seed_means(self) -> np.ndarray:
        """NaN for a seed with no episode yet."""
        counts = np.isfinite(self.recent).sum(axis=1)
        return np.nansum(self.recent, axis=1) / np.where(counts, counts, np.nan)

    @property
    def mean(self) -> float | None:
        return float(np.nanmean(self.seed_means)) if np.isfinite(self.recent).any() else None

    @property
    def form(self) -> np.ndarray:
        """Each seed's mean over BEST_WINDOW episodes; −∞ until it has played so many."""
        return np.nan_to_num(self.recent[:, -BEST_WINDOW:].mean(axis=1), nan=-np.inf)

    @property
    def sparkline(self) -> list[float]:
        points = min(len(self.history), SPARKLINE_POINTS)
        return [float(f"{mean:.4g}") for _, mean in self._resampled(points)] if points else []

    def _resampled(self, points: int) -> np.ndarray:
        steps = np.linspace(self.history[0, 0], self.history[-1, 0], points)
        return np.column_stack([steps, np.interp(steps, *self.history.T)])
