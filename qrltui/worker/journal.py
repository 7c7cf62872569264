"""Writing one run's status, logs and checkpoints as it trains."""

import time
from collections.abc import Callable
from copy import deepcopy
from functools import cached_property
from typing import Any

import numpy as np

from ..config import FORMAT
from ..control import Job
from ..envs.errors import InputError
from ..store.files import Arrays, load_arrays, prefixed, save_arrays, under
from ..store.logs import EPISODE_COLUMNS, LogWriter, metric_columns
from ..store.run import Run
from ..store.searches import Search
from ..store.status import SeedStatus, Status
from .scores import Scores

# metrics.csv gets a row for each seed at most once in this many steps.
_STEPS_PER_METRIC_ROW = 512


class Journal:
    def __init__(self, job: Job, watch: Callable[[Run, Status], None] | None) -> None:
        self.run, self._lock, self._watch = job.run, job.lock, watch
        self.plan, self.status = job.run.plan, job.run.stored_status()
        self.seeds = np.array(self.plan.config.run.seed_list)
        self.has_ended = False
        self._search: Search | None = None

    @cached_property
    def saved(self) -> Arrays:
        """The checkpoint that this attempt starts from; empty for a new run."""
        path = self.run.checkpoint_path()
        return load_arrays(path) if path.exists() else {}

    def saved_position(self) -> tuple[int, int] | None:
        """The checkpoint's update and cutoff."""
        if not self.saved:
            return None
        return int(self.saved["training/update"][0]), int(self.saved["cutoff"])

    def open(self) -> None:
        """Bring logs, scores and recordings back to where the checkpoint stands."""
        run, status, kept = self.run, self.status, under("journal", self.saved)
        self._episodes = LogWriter(run.episodes_path, EPISODE_COLUMNS, int(kept.get("episodes", 0)))
        columns = metric_columns(self.plan.config)
        self._metrics = LogWriter(run.metrics_path, columns, int(kept.get("metrics", 0)))
        self._scores = Scores(**under("scores", kept)) if kept else Scores.empty(len(self.seeds))
        self._kept_norms = kept.get("kept_norms", np.full(len(self.seeds), np.nan))
        status.seconds = float(kept.get("seconds", 0))
        status.steps = int(self.saved["step"][0]) if self.saved else 0
        for step, path in run.recordings().items():
            if step > status.steps:
                path.unlink()
        self._events = None
        if self.plan.config.run.tensorboard:
            from ..exporting.events import LiveEvents  # Loads tensorboardX.

            self._events = LiveEvents(run, status.created)
        self._best: Arrays = {}
        if self.saved and run.checkpoint_path("best").exists():
            try:
                self._best = load_arrays(run.checkpoint_path("best"))
            except InputError:
                self.note("The best checkpoint was damaged; a new one is kept from here on.")
        self._summarize()

    def record(
        self, returns: np.ndarray, lengths: np.ndarray, metrics: Arrays, seconds: float
    ) -> None:
        """Log K updates. Returns and lengths are (K, T, S, E), and metrics (K, S)."""
        status, per_update = self.status, self.plan.config.steps_per_update
        first, began = status.steps, status.seconds
        status.steps += len(returns) * per_update
        status.seconds += seconds
        if 0 < first == self.plan.config.search_total:
            self.note(f"The search ended at step {first:,}. From there its winner trains afresh.")
            self._scores.forget()

        def clock(steps: np.ndarray) -> np.ndarray:
            return began + seconds * (steps - first) / (status.steps - first)

        # A seed's steps count through its environments at each moment in turn.
        returns, lengths = returns.swapaxes(2, 3), lengths.swapaxes(2, 3)
        endings = np.flatnonzero(lengths > 0)
        offsets, rows = np.divmod(endings, len(self.seeds))
        ended = returns.flat[endings]
        steps = first + offsets + 1
        self._episodes.append(
            {
                "seed": self.seeds[rows],
                "episode": self._scores.add(rows, ended, status.steps),
                "step": steps,
                "return": ended,
                "length": lengths.flat[endings],
                "seconds": clock(steps),
            }
        )

        ends = first + per_update * np.arange(1, len(returns) + 1)
        stride = per_update * -(-_STEPS_PER_METRIC_ROW // per_update)
        logged = (ends - per_update) % stride == 0
        steps = np.repeat(ends[logged], len(self.seeds))
        columns = {
            "seed": np.tile(self.seeds, logged.sum()),
            "step": steps,
            "seconds": clock(steps),
        }
        self._metrics.append(
            columns | {name: metrics[name][logged].ravel() for name in self.plan.config.metrics}
        )
        if self._events:
            self._events.catch_up()

        if self.plan.blueprint.is_photonic:
            self._kept_norms = metrics["kept_norm"][-1]
            lowest = float(np.nan_to_num(metrics["kept_norm"], nan=1.0).min())
            earlier = status.lowest_kept_norm
            status.lowest_kept_norm = lowest if earlier is None else min(lowest, earlier)
        self._summarize()

    def keep_best(self, state: Arrays) -> None:
        """Remember the weights of each seed that is playing as well as it ever has."""
        now = {key: value for key, value in state.items() if not key.startswith("training/")}
        now |= {"step": np.full(len(self.seeds), self.status.steps), "score": self._scores.form}
        if self._is_searching:
            # The returns are those of many agents, so until there is a winner the latest is kept.
            now["score"] = np.full(len(self.seeds), -np.inf)
        improved = now["score"] >= self._best.get("score", -np.inf)
        for key, value in now.items():
            self._best.setdefault(key, np.array(value))[improved] = value[improved]

    def save(self, state: Arrays, cutoff: int) -> None:
        """The logs go to disk first, so that a checkpoint is never ahead of them."""
        header = {"format": FORMAT, "cutoff": cutoff}
        kept: dict[str, Any] = {"episodes": self._episodes.sync(), "metrics": self._metrics.sync()}
        kept |= {"seconds": self.status.seconds, "kept_norms": self._kept_norms}
        kept |= prefixed("scores", vars(self._scores))
        steps = {"step": np.full(len(self.seeds), self.status.steps)}
        self.keep_best(state)
        latest = state | header | steps | prefixed("journal", kept)
        save_arrays(self.run.checkpoint_path(), latest, durable=True)
        save_arrays(self.run.checkpoint_path("best"), self._best | header, durable=True)
        if record := under("training/search", state):
            search = Search(self.plan, self.status.steps, self.seeds.tolist(), deepcopy(record))
            search.save(self.run, self._search)
            self._search = search

    def announce(self, state: Any, message: str = "") -> None:
        if (state, message) != (self.status.state, self.status.message):
            if state != self.status.state or not self.status.message.startswith(message[:12]):
                self.log(f"{state}. {message}")
            self.status.state, self.status.message = state, message
            self.publish()

    def note(self, text: str) -> None:
        self.log(text)
        self.status.notes.append(text)

    def end(self, state: Any, message: str = "") -> None:
        self.has_ended, self.status.seconds_left = True, None
        self.run.stop_path.unlink(missing_ok=True)
        self.announce(state, message)
        self._lock.close()

    def publish(self) -> None:
        self.run.write_status(self.status)
        if self._watch:
            self._watch(self.run, self.status)

    def log(self, text: str) -> None:
        with self.run.log_path.open("a", encoding="utf-8") as log:
            log.write(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {text.strip()}\n")

    @property
    def _is_searching(self) -> bool:
        return self.status.steps <= self.plan.config.search_total > 0

    def _summarize(self) -> None:
        status, scores = self.status, self._scores
        columns = (self.seeds, scores.episodes, scores.seed_means, self._kept_norms)
        status.seeds = [
            SeedStatus(seed=seed, episodes=count, mean_return=_known(mean), kept_norm=_known(norm))
            for seed, count, mean, norm in zip(
                *(column.tolist() for column in columns), strict=True
            )
        ]
        status.mean_return, status.sparkline = scores.mean, scores.sparkline
        status.kept_norm = _known(float(self._kept_norms.min()))


def _known(value: float) -> float | None:
    return None if np.isnan(value) else round(value, 6)
