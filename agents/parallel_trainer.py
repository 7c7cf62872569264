"""A3C on host environments, with a thread for each worker.

Within a call no worker waits for another, except to apply its gradient. Their order is up to the
operating system, so no two runs are alike.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Lock
from typing import Any, cast

import numpy as np

from . import engine
from .actions import exploration
from .engine import Tensor, Tree, map_tree
from .host_trainer import HostTrainer
from .learners.a3c import A3C
from .randomness import Draws, Phase
from .rollout import Trajectory, shot_keys
from .search import sampling
from .settings import TRUE_NORM
from .step import Report, State


class ParallelTrainer(HostTrainer):
    def advance(self, updates: int, episode_goal: int = 0) -> tuple[Report, np.ndarray | None]:
        """Every worker takes `updates` turns, whatever the goal. A leak throws all of them away."""
        # Layouts are drawn anew only between calls.
        state, reports = self._run(1 if sampling.is_under_way(self.blueprint) else updates)
        is_lost = self._lost(reports)
        norms = np.where(is_lost, 1.0, reports.metrics["kept_norm"]).min(axis=0)
        if self.blueprint.guards_norm and (norms < TRUE_NORM).any():
            return map_tree(lambda stack: stack[:0], reports), norms
        self._move_to(state, is_lost)
        return reports, None

    def close(self) -> None:
        for envs in self._envs:
            envs.close()

    def _make_envs(self, seeds: list[int]) -> Any:
        count = self._settings.learner.num_envs
        return [self._host_envs(seeds, count) for _ in range(self._settings.members)]

    def _compile(self) -> None:
        model, chosen = self.model, self._settings.learner
        learner = cast(A3C, self._pure.learner)

        def before_rollout(copy: Tensor, normalizer: Tree, keys: Tensor, turn: Tensor) -> Tree:
            draws, weights = Draws(keys, turn, self._dtype), model.unpack(copy, normalizer)
            rollout = self.blueprint, draws, chosen.rollout_steps, chosen.num_envs
            packed = copy, normalizer, model.prepare(weights).circuit
            return packed, exploration(*rollout, None), shot_keys(*rollout)

        def work(given: Tree, keys: Tensor, turn: Tensor) -> Tree:
            copy, normalizer, steps, numbers = given
            draws = Draws(keys, turn, self._dtype)
            return learner.work(copy, normalizer, steps, numbers, draws)

        self._before_rollout, self._work = engine.compiled(before_rollout), engine.compiled(work)
        self._act = engine.compiled(self._respond)
        self._push = engine.compiled(learner.push)
        self._schedule = engine.compiled(self._pure.scheduled)
        self._step = engine.compiled(self._pure.conclude)
        # A throwaway update compiles them all, which threads must not do at the same time.
        moments = self._moments
        self._restart()
        self._run(1, threads=1)
        self._restart()
        self._moments = moments

    def _restart(self) -> None:
        for worker, envs in enumerate(self._envs):
            envs.begin(Phase.TRAINING, int(self.state.update[0]), worker)

    def _run(self, updates: int, threads: int = 0) -> tuple[State, Report]:
        state, workers = self.state, self._settings.members
        numbers = self._schedule(state, self._numbers)
        normalizer, keys = engine.to_tensors((state.normalizer, state.seeds))
        shared, lock = state.learning._replace(memory={}), Lock()
        copies = list(np.asarray(state.learning.memory["copies"]).swapaxes(0, 1))

        def work(worker: int) -> list[Tree]:
            nonlocal shared
            made = []
            with engine.device_scope("gpu" if self._on_gpu else "cpu")[0]:
                for update in (
                    np.asarray(state.update) + np.arange(updates, dtype=np.int32)[:, None]
                ):
                    copy, turn = copies[worker], update * workers + worker
                    packed, noise, shots = self._before_rollout(copy, normalizer, keys, turn)
                    steps = self._envs[worker].collect(
                        partial(self._act, packed), np.asarray(noise), shots
                    )
                    gradient, metrics = self._work((copy, normalizer, steps, numbers), keys, turn)
                    with lock:
                        shared, metrics["staleness"] = self._push(shared, copy, gradient, numbers)
                        copies[worker] = shared.weights
                    made.append((steps, engine.to_numpy(metrics)))
            return made

        with ThreadPoolExecutor(threads or workers) as pool:
            turns = list(pool.map(work, range(workers)))
        memory = {"copies": np.stack(copies, axis=1)}
        return self._reported(state._replace(learning=shared._replace(memory=memory)), turns)

    def _reported(self, state: State, turns: list[list[Tree]]) -> tuple[State, Report]:
        """The k-th turns of all workers are reported as the k-th update."""
        reports, seen = [], []
        for update in zip(*turns, strict=True):
            played, measured = zip(*update, strict=True)
            steps: Trajectory = map_tree(lambda *leaves: np.concatenate(leaves, axis=-1), *played)
            metrics = map_tree(lambda *leaves: np.mean(leaves, axis=0), *measured)
            state, report = self._step(state, steps, metrics)
            reports.append(engine.to_numpy(report)._replace(returns=steps.episode_return))
            seen.append(steps.state)
        stacked = map_tree(lambda *leaves: np.stack(leaves), *reports)
        return self._following(state, np.concatenate(seen)), stacked
