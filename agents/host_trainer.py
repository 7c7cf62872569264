"""Training on environments that Python steps."""

import numpy as np

from . import engine, normalizer
from .engine import Tree, map_tree
from .normalizer import Moments
from .randomness import Phase
from .rollout import HostEnvs
from .trainer import Report, State, Trainer


class HostTrainer(Trainer):
    """Trains any other Gymnasium environment: Python steps it, between compiled calls."""

    # The first normaliser counts as this many observations in the running statistics.
    _PRIOR_COUNT = 512.0

    def _begin(self, keys: np.ndarray) -> Tree:
        settings = self._settings
        self._envs = HostEnvs(settings.env, keys.tolist(), settings.learner.num_envs, self._dtype)
        self._moments: Moments | None = None
        return ()

    def _saved_envs(self) -> dict[str, np.ndarray]:
        return self._running_moments()._asdict()

    def _restored_envs(self, arrays: dict[str, np.ndarray]) -> Tree:
        self._moments = Moments(*(arrays[f"training/envs/{name}"] for name in Moments._fields))
        return ()

    def _compile(self) -> None:
        model, self.capacity = self.model, 1

        def before_rollout(state: State) -> Tree:
            weights = model.prepare(model.unpack(state.learning.weights, state.normalizer))
            return (state.learning.weights, state.normalizer, weights.circuit), self._noise(state)

        self._before_rollout = engine.compiled(before_rollout)
        self._act = engine.compiled(lambda packed, seen: model.act(model.unpack(*packed), seen))
        self._step = engine.compiled(lambda *arguments: self._learn(*arguments))
        # One throwaway step compiles all three. Training then starts new episodes.
        self._envs.begin(Phase.TRAINING, int(self.state.update[0]))
        packed, noise = self._before_rollout(self.state)
        step = self._envs.step(lambda seen: self._act(packed, seen), np.asarray(noise)[0])
        still = map_tree(lambda leaf: np.repeat(leaf[None], len(noise), axis=0), step)
        self._step(self.state, still, self._numbers)
        self._envs.begin(Phase.TRAINING, int(self.state.update[0]))

    def _run(self, updates: int) -> tuple[State, Report]:
        packed, noise = self._before_rollout(self.state)
        trajectory = self._envs.collect(lambda seen: self._act(packed, seen), np.asarray(noise))
        after, report = self._step(self.state, trajectory, self._numbers)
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
        if not settings.env.normalize or settings.autoencoder.mode == "frozen":
            return state
        seen = observations.transpose(1, 2, 0, 3).reshape(*observations.shape[1:3], -1)
        self._moments = self._running_moments().merged(Moments.of(seen))
        followed = normalizer.follow(self.blueprint.task, state.normalizer, self._moments)
        return state._replace(normalizer=followed)
