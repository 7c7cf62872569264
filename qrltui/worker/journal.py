"""Writing one run's status, logs and checkpoints as it trains."""

from collections.abc import Callable
from copy import deepcopy
from functools import cached_property
from typing import Any

import numpy as np

from ..config import FORMAT
from ..store.files import Arrays, keep_as, load_arrays, prefixed, save_arrays, under
from ..store.job import Job
from ..store.logs import EPISODE_COLUMNS, LogWriter, metric_columns
from ..store.recovery import mark_arrays
from ..store.run import Run
from ..store.searches import Search
from ..store.status import SeedStatus, Status
from .scores import Scores

# metrics.csv gets a row for each seed at most once in this many steps.
_STEPS_PER_METRIC_ROW = 512


class Journal:
    def __init__(self, job: Job, watch: Callable[[Run, Status], None] | None) -> None:
        self.run, self.log, self._job, self._watch = job.run, job.log, job, watch
        self.plan, self.status = job.run.plan, job.run.stored_status()
        self.seeds = np.array(self.plan.config.run.seed_list)
        self.has_ended = False
        self.unrecorded = ""
        """Why the run ended, if its status could not be told."""
        self.diverged = np.full(len(self.seeds), -1)
        """The update in which each seed did, or −1."""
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
        for name in ("checkpoints", "recordings"):
            run.subfolder(name).mkdir(exist_ok=True)
        self._episodes = LogWriter(run.episodes_path, EPISODE_COLUMNS, int(kept.get("episodes", 0)))
        columns = metric_columns(self.plan.config)
        self._metrics = LogWriter(run.metrics_path, columns, int(kept.get("metrics", 0)))
        self._scores = Scores.empty(len(self.seeds))
        if kept:
            self._scores = Scores(**{name: kept[f"scores/{name}"] for name in vars(self._scores)})
        self.diverged = self.saved.get("diverged", self.diverged)
        recent = self._scores.recent.ravel()
        lowest = float(np.fmin.reduce(np.append(recent, kept.get("lowest_return", np.nan))))
        status.lowest_return = None if np.isnan(lowest) else lowest
        if status.lowest_kept_norm is None:
            status.lowest_kept_norm = _known(float(kept.get("lowest_kept_norm", np.nan)))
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
        if self.saved and run.has_checkpoint("best"):
            self._best = load_arrays(run.checkpoint_path("best"))
        self._summarize()

    def record(
        self, returns: np.ndarray, lengths: np.ndarray, metrics: Arrays, seconds: float
    ) -> None:
        """Log K updates. Returns and lengths are (K, T, S, E), and metrics (K, S).

        A seed has no rows from the update in which it diverged.
        """
        status, per_update = self.status, self.plan.config.steps_per_update
        first, began = status.steps, status.seconds
        status.steps += len(returns) * per_update
        status.seconds += seconds
        if 0 < first == self.plan.config.search_total:
            self.note(f"The search ended at step {first:,}. From there its winner trains afresh.")
            self._scores.forget()

        def clock(steps: np.ndarray) -> np.ndarray:
            return began + seconds * (steps - first) / (status.steps - first)

        updates = first // per_update + np.arange(len(returns))[:, None]
        is_sound = (self.diverged < 0) | (updates < self.diverged)
        lengths = lengths * is_sound[:, None, :, None]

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
        if len(ended):
            status.lowest_return = _lower(status.lowest_return, float(ended.min()))
        if status.lowest_return is not None:
            self._scores.count_as(self.diverged >= 0, status.lowest_return)

        ends = first + per_update * np.arange(1, len(returns) + 1)
        stride = per_update * -(-_STEPS_PER_METRIC_ROW // per_update)
        logged = is_sound & ((ends - per_update) % stride == 0)[:, None]
        places, rows = np.nonzero(logged)
        columns = {"seed": self.seeds[rows], "step": ends[places], "seconds": clock(ends[places])}
        self._metrics.append(
            columns | {name: metrics[name][logged] for name in self.plan.config.metrics}
        )
        if self._events:
            self._events.catch_up()

        if self.plan.blueprint.is_photonic:
            norms = np.where(is_sound, metrics["kept_norm"], np.nan)
            self._kept_norms, lowest = norms[-1], float(np.nan_to_num(norms, nan=1.0).min())
            status.lowest_kept_norm = _lower(status.lowest_kept_norm, lowest)
        self._summarize()

    def foresee(self, episodes: np.ndarray, updates_per_second: float) -> None:
        """Work out what is left, given each seed's `episodes` that count towards the goal."""
        config, status = self.plan.config, self.status
        steps_left = float(status.total_steps - status.steps)
        if goal := config.run.episodes:
            share = status.episode_share = int(episodes[self.diverged < 0].min(initial=goal)) / goal
            if share:
                steps_left = min(steps_left, (status.steps - config.search_total) * (1 / share - 1))
        status.seconds_left = steps_left / config.steps_per_update / updates_per_second

    def keep_best(self, state: Arrays, is_judged: bool = False) -> None:
        """Remember the weights of each seed that is playing as well as it ever has.

        Unless they are judged, they are kept only for seeds that have no score yet.
        """
        now = {key: value for key, value in state.items() if not key.startswith("training/")}
        now["step"] = np.full(len(self.seeds), self.status.steps)
        now["score"] = np.where(self.diverged < 0, self._scores.form, -np.inf)
        # A search's returns are those of many agents, so until it has a winner the latest is kept.
        if self._is_searching or not is_judged:
            now["score"] = np.full(len(self.seeds), -np.inf)
        improved = now["score"] >= self._best.get("score", -np.inf)
        for key, value in now.items():
            self._best.setdefault(key, np.array(value))[improved] = value[improved]

    def save(self, state: Arrays, cutoff: int) -> None:
        """A checkpoint is never ahead of the logs, nor the latest one ahead of the best."""
        run, status, header = self.run, self.status, {"format": FORMAT, "cutoff": cutoff}
        logs = {"episodes": self._episodes, "metrics": self._metrics}
        for log in logs.values():
            log.sync()
        lowest = {
            "lowest_return": status.lowest_return,
            "lowest_kept_norm": status.lowest_kept_norm,
        }
        kept: dict[str, Any] = {name: np.array(value, float) for name, value in lowest.items()}
        kept |= {"seconds": status.seconds, "kept_norms": self._kept_norms}
        kept |= prefixed("scores", vars(self._scores))
        latest: dict[str, Any] = state | header | {"step": np.full(len(self.seeds), status.steps)}
        latest |= mark_arrays({name: log.mark for name, log in logs.items()})
        self.keep_best(state)
        save_arrays(run.checkpoint_path("best"), self._best | header, durable=True)
        if run.has_checkpoint():
            keep_as(run.checkpoint_path(), run.checkpoint_path("previous"))
        save_arrays(run.checkpoint_path(), latest | prefixed("journal", kept), durable=True)
        if record := under("training/search", state):
            search = Search(self.plan, self.status.steps, self.seeds.tolist(), deepcopy(record))
            search.save(self.run, self._search)
            self._search = search

    def attempt(self, write: Callable[..., object], *arguments: object) -> None:
        """If the folder has gone or cannot be written to, this run ends and no other."""
        if self.has_ended:
            return
        try:
            if self._job.is_in_place:
                write(*arguments)
                return
        except OSError as error:
            cause = f"Cannot write to {self.run.path}: {error.strerror or error}."
            self.end("failed", f"{cause} Once that is mended, resume goes on from the checkpoint.")
        else:
            self.end("failed")

    def announce(self, state: Any, message: str = "") -> None:
        if not self.has_ended and (state, message) != (self.status.state, self.status.message):
            if state != self.status.state or not self.status.message.startswith(message[:12]):
                self.log(f"{state}. {message}")
            self.status.state, self.status.message = state, message
            self.publish()

    def note(self, text: str) -> None:
        self.log(text)
        self.status.add_notes(text)

    def end(self, state: Any, message: str = "") -> None:
        """Never fails for want of room. If nothing can be written, `unrecorded` says why."""
        if self.has_ended:
            return
        self.has_ended, self.status.seconds_left = True, None
        self.status.state, self.status.message = state, message
        with self._job.lock:
            if not self._job.is_in_place:
                self.unrecorded = self._job.why_lost
                return
            self.log(f"{state}. {message}")
            try:
                self._job.write_end(self.status)
            except OSError as error:
                reason = message or f"Cannot write to {self.run.path}: {error.strerror}."
                self.unrecorded = f"'{self.run.name}' {state}. {reason}"
            self._tell()

    def publish(self) -> None:
        self.attempt(self.run.write_status, self.status)
        if not self.has_ended:
            self._tell()

    def _tell(self) -> None:
        if self._watch:
            self._watch(self.run, self.status)

    @property
    def _is_searching(self) -> bool:
        return self.status.steps <= self.plan.config.search_total > 0

    def _summarize(self) -> None:
        status, scores = self.status, self._scores
        columns = (self.seeds, scores.episodes, scores.seed_means, self._kept_norms, self.diverged)
        per_update = self.plan.config.steps_per_update
        status.seeds = [
            SeedStatus(
                seed=seed,
                episodes=count,
                mean_return=_known(mean),
                kept_norm=_known(norm),
                diverged_at=None if update < 0 else update * per_update,
            )
            for seed, count, mean, norm, update in zip(
                *(column.tolist() for column in columns), strict=True
            )
        ]
        status.mean_return, status.sparkline = scores.mean, scores.sparkline
        status.kept_norm = _known(float(np.fmin.reduce(self._kept_norms)))


def _known(value: float) -> float | None:
    return float(f"{value:.7g}") if np.isfinite(value) else None


def _lower(earlier: float | None, value: float) -> float:
    return value if earlier is None else min(earlier, value)
