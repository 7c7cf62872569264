"""Training on environments that Python steps."""

from functools import partial
from typing import Any

import numpy as np
from keras import ops

from . import engine, normalizer
from .engine import Tensor, Tree, map_tree
from .learners.learner import Numbers
from .model import Decision
from .normalizer import Moments
from .randomness import Phase
from .rollout import HostEnvs
from .start import Start
from .step import Report, State
from .trainer import Trainer


class HostTrainer(Trainer):
    """Trains any other Gymnasium environment: Python steps it, between compiled calls."""

    # The first normaliser counts as this many observations in the running statistics.
    _PRIOR_COUNT = 512.0

    def advance(self, updates: int, episode_goal: int = 0) -> tuple[Report, np.ndarray | None]:
        """One update at a time, since a step on the host cannot be taken again."""
        reports: list[Report] = []
        while True:
            report, leak = super().advance(1, episode_goal)
            reports.append(report)
            is_reached = episode_goal and (self.episodes >= episode_goal)[self.diverged < 0].all()
            if is_reached or leak is not None or len(reports) >= updates:
                return map_tree(lambda *leaves: np.concatenate(leaves), *reports), leak

    def start_over(self, seeds: list[int], start: Start) -> None:
        self.close()
        super().start_over(seeds, start)
        self._restart()

    def _make_envs(self, seeds: list[int]) -> Any:
        return self._host_envs(seeds, self._settings.envs_per_seed)

    def _host_envs(self, seeds: list[int], count: int) -> HostEnvs:
        task, memory = self.blueprint.task, self.blueprint.memory_size
        return HostEnvs(self._settings.env, task, seeds, count, self._dtype, memory_size=memory)

    def _restart(self) -> None:
        self._envs.begin(Phase.TRAINING, int(self.state.update[0]))

    def _begin(self, keys: np.ndarray) -> Tree:
        self._envs = self._make_envs(keys.tolist())
        self._moments: Moments | None = None
        return ()

    def _saved_envs(self) -> dict[str, np.ndarray]:
        return self._running_moments()._asdict()

    def _restored_envs(self, arrays: dict[str, np.ndarray]) -> Tree:
        self._moments = Moments(*(arrays[f"training/envs/{name}"] for name in Moments._fields))
        return ()

    def _respond(self, packed: Tree, seen: Tensor) -> Decision:
        """An environment gets an action within its space even from a seed that is diverging."""
        decision = self.model.respond(self.model.unpack(*packed), seen)
        logits = decision.logits
        is_finite = ops.isfinite(logits)
        return decision._replace(logits=ops.where(is_finite, logits, ops.zeros_like(logits)))

    def _compile(self) -> None:
        def before_rollout(state: State, numbers: Numbers) -> Tree:
            _, normalizer, circuit, _ = self._pure.acting_weights(state)
            flat = self._pure.learner.acting_weights(state.learning)
            return (flat, normalizer, circuit), self._pure.noise(state, numbers)

        def act(packed: Tree, seen: Tensor) -> Decision:
            return self._pure.by_members(partial(self._respond, packed), seen)

        self._before_rollout, self._act = engine.compiled(before_rollout), engine.compiled(act)
        self._step = engine.compiled(self._pure.learn)
        self._given = engine.to_tensors(self._numbers)
        # One throwaway step compiles all three. Training then starts new episodes.
        self._restart()
        packed, (noise, keys) = self._before_rollout(self.state, self._given)
        first = (np.asarray(rows)[0] for rows in (noise, *keys))
        step = self._envs.step(partial(self._act, packed), *first)
        still = map_tree(lambda leaf: np.repeat(leaf[None], len(noise), axis=0), step)
        self._step(self.state, still, self._given)
        self._restart()

    def _run(self, updates: int) -> tuple[State, Report]:
        if self._settings.method.is_episodic:
            self._restart()
        packed, (noise, keys) = self._before_rollout(self.state, self._given)
        trajectory = self._envs.collect(partial(self._act, packed), np.asarray(noise), keys)
        after, report = self._step(self.state, trajectory, self._given)
        # Returns stay in the host's float64.
        report = engine.to_numpy(report)._replace(returns=trajectory.episode_return)
        return self._following(after, trajectory.state), map_tree(lambda leaf: leaf[None], report)

    def close(self) -> None:
        self._envs.close()

    def _running_moments(self) -> Moments:
        if self._moments is None:
            offset, scale = (np.asarray(column, np.float64) for column in self.state.normalizer)
            return Moments(np.full((len(offset), 1), self._PRIOR_COUNT), offset, scale**-2)
        return self._moments

    def _following(self, state: State, observations: np.ndarray) -> State:
        """The normaliser moves only between updates, so each sees its rollout as the policy did."""
        settings = self._settings
        is_fitted = settings.env.normalize and not settings.env.divide_by
        if not is_fitted or settings.autoencoder.mode == "frozen":
            return state
        observations = observations[:, :, : self.blueprint.task.observation_size]
        seen = observations.transpose(1, 2, 0, 3).reshape(*observations.shape[1:3], -1)
        self._moments = self._running_moments().merged(Moments.of(seen))
        followed = normalizer.follow(self.blueprint.task, state.normalizer, self._moments)
        return state._replace(normalizer=followed)
