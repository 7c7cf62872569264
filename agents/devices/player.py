"""Playing on a device, where only the steps that count are executed.

A Player runs whole stretches of steps in every environment, and reads a finite environment's
policy from a table. Here each step is measured anew, and an environment rests once its first
episode has ended. Starts and draws stay the same, so the episodes do too.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any, cast

import numpy as np

from qrltui.envs.steppers import Stepper

from .. import engine
from ..batches import MemoryBatches
from ..engine import Tensor
from ..model import Model
from ..player import Player
from ..rollout import Trajectory
from ..start import Start
from .link import Link, link_of
from .waiting import wait_for

_IN_ONE_PASS = 2**20


class DevicePlayer(Player):
    def __init__(self, model: Model, stepper: Stepper | None, rows: int) -> None:
        self._link, blueprint = link_of(model.blueprint.settings), model.blueprint
        watched = stepper and _Watched(stepper, self._link, blueprint.task.max_steps, model.dtype)
        super().__init__(model, cast(Stepper | None, watched), rows)
        if stepper and stepper.observations is not None:
            self.batches = MemoryBatches(_IN_ONE_PASS, stepper.observations, blueprint.memory_size)
        self.counted_episodes = math.inf
        """Over all waves. The last may have more environments than are needed."""

    def episodes(
        self, agent: Start, seeds: list[int], envs: int, *how: bool, **named: bool
    ) -> Callable[[int], Trajectory]:
        play = super().episodes(agent, seeds, envs, *how, **named)

        def watched(wave: int) -> Trajectory:
            counts = wave * envs + np.arange(envs) < self.counted_episodes
            self._link.playing = np.tile(counts, (len(seeds), 1))
            try:
                return wait_for(self._link, lambda: play(wave))
            finally:
                self._link.playing = None

        return watched

    def _host_steps(self, *arguments: Any, **named: Any) -> Iterator[Trajectory]:
        for step in super()._host_steps(*arguments, **named):
            self._link.check()
            _rest(self._link, step.ended[0])
            yield step


class _Watched:
    """A stepper that tells the link which episodes have ended."""

    def __init__(self, stepper: Stepper, link: Link, max_steps: int, dtype: str) -> None:
        self._stepper, self._link, self._max_steps, self._dtype = stepper, link, max_steps, dtype

    def step(self, state: Tensor, action: Tensor, length: Tensor, *chance: Tensor) -> tuple:
        after, reward, terminated = self._stepper.step(state, action, length, *chance)
        ended = terminated | (length + 1 >= self._max_steps) if self._max_steps else terminated

        def tell(after: np.ndarray, ended: np.ndarray) -> np.ndarray:
            _rest(self._link, ended)
            return after

        # The state passes through, so that the next step has to wait for this.
        after = engine.on_host(tell, tuple(after.shape), self._dtype, after, ended)
        return after, reward, terminated

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stepper, name)


def _rest(link: Link, ended: np.ndarray) -> None:
    assert link.playing is not None
    link.playing = link.playing & ~ended
