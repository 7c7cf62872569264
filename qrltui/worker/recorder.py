"""Turning a run's training steps into recorded episodes and views, for replay and the monitor."""

import numpy as np

from ..agents.engine import map_tree
from ..agents.player import Player
from ..agents.rollout import Trajectory
from ..agents.start import Start
from ..playing import as_episode, shown_outputs
from ..store.recordings import RECORDED_SEEDS, Episode, Views, save_episodes, save_views
from .journal import Journal

_MOST_STEPS, _MOST_NUMBERS = 2000, 1_000_000
_SCATTERED, _RECONSTRUCTED = 256, 8


class Recorder:
    """Keeps the latest steps of the first environment of the run's first seeds."""

    def __init__(self, journal: Journal, milestones: int) -> None:
        self._journal, self._run, self._task = journal, journal.run, journal.plan.task
        self._seeds = journal.seeds[:RECORDED_SEEDS]
        self._stride = journal.status.total_steps / milestones
        self._due: float = journal.status.steps
        self._tail: Trajectory | None = None

    def add(self, trace: Trajectory, player: Player) -> None:
        """`trace` holds K updates: every entry is (K, T, S, …)."""
        recorded = len(self._seeds)
        steps = map_tree(lambda leaf: np.concatenate(leaf[:, :, :recorded]), trace)
        if self._tail is not None:
            steps = map_tree(lambda old, new: np.concatenate([old, new]), self._tail, steps)
        self._room = max(min(_MOST_STEPS, _MOST_NUMBERS // steps.state.shape[2]), 1)
        self._tail = map_tree(lambda leaf: leaf[-self._room :], steps)
        now = self._journal.status.steps
        if now >= self._due and 0 < len(episodes := self._episodes(player)) == self._is_sound.sum():
            save_episodes(self._run.recording_path(now), episodes)
            self._due = (now // self._stride + 1) * self._stride

    def write(self, player: Player, agent: Start) -> None:
        """The most recent episodes, and the views of `agent`."""
        agent = map_tree(lambda leaf: leaf[: len(self._seeds)], agent)
        if self._tail is None:
            # Nothing to show yet, but this compiles before the clock starts.
            player.inspect(agent, agent.normalizer.offset[:, None])
            return
        if episodes := self._episodes(player):
            save_episodes(self._run.recording_path(), episodes)
        states = self._tail.state[-_SCATTERED:].swapaxes(0, 1)
        if self._task.stepping == "table":
            states = np.tile(np.arange(self._task.num_states)[:, None], (len(self._seeds), 1, 1))
        seen = player.batches.observations(states)
        insight = player.inspect(agent, seen)
        count = _RECONSTRUCTED if self._journal.plan.blueprint.has_autoencoder else 0
        shown = np.linspace(0, seen.shape[1] - 1, min(count, seen.shape[1])).astype(int)
        # Weights that are about to diverge may overflow here first.
        outputs = shown_outputs(self._journal.plan.blueprint, insight.logits)
        rows = self._is_sound & np.isfinite(np.dstack([insight.latent, outputs])).all(axis=(1, 2))
        views = Views(
            self._journal.status.steps,
            self._seeds[rows],
            insight.latent[rows],
            outputs[rows],
            insight.value[rows, :, 0] / self._journal.plan.config.learner.reward_scale,
            seen[rows][:, shown],
            insight.reconstruction[rows][:, shown],
        )
        if rows.any():
            save_views(self._run.views_path, views)

    @property
    def _is_sound(self) -> np.ndarray:
        """Seeds that have diverged are not recorded."""
        return self._journal.diverged[: len(self._seeds)] < 0

    def _episodes(self, player: Player) -> list[Episode]:
        """Each seed's last whole episode, or as much of it as there is room for."""
        assert self._tail
        episodes = []
        for row, seed in enumerate(self._seeds.tolist()):
            ends = np.flatnonzero(self._tail.ended[:, row])
            if not self._is_sound[row] or (not len(ends) and len(self._tail.ended) < self._room):
                continue
            stop = 1 + (ends[-1] if len(ends) else len(self._tail.ended) - 1)
            span = slice(max(stop - self._tail.episode_length[stop - 1, row], 0), stop)
            steps = map_tree(lambda leaf, at=(span, row): leaf[at], self._tail)
            episodes.append(as_episode(player, steps, seed, self._journal.status.steps, True))
        return episodes
