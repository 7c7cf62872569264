"""The packet offloading task of Yun et al. 2022, arXiv:2203.10443."""

from typing import Any

import numpy as np

from .rules import Array, TeamRules

CLOUDS = 2
AMOUNTS = (0.1, 0.2)
_MOST_ARRIVING = 0.3
_IDLE_COST = 4.0


class Offloading(TeamRules):
    """N edges pass packets to two clouds. The state is (queues before, queues, clouds), in [0, 1].

    Action a sends m = AMOUNTS[a mod 2] to cloud ⌊a/2⌋, or as much as the edge has:

        u = queue + U(0, 0.3) − m        sent = m − max(0, −u)        queue ← clip(u, 0, 1)
        y = cloud + received − 0.075·N                                cloud ← clip(y, 0, 1)
        reward = −Σ over clouds of max(0, y − 1) + 4·max(0, −y)

    The paper has N = 4. For any N, the clouds clear as much as arrives on average.
    """

    role = "edge"
    action_names = tuple(f"{amount} to {cloud}" for cloud in "AB" for amount in AMOUNTS)
    views = dict.fromkeys(("before", "queue", "cloud A", "cloud B"), (0.0, 1.0, 0.5, 0.3))

    def __init__(self, agents: int, arrays: Any = np, dtype: str = "float64") -> None:
        super().__init__(agents, arrays, dtype)
        self.state_size, self.noise_size = 2 * agents + CLOUDS, agents

    def reset(self, noise: Array) -> Array:
        queues = np.where(np.arange(self.agents) < self.agents / 2, 0.8, 0.2)
        return self.arrays.zeros_like(noise) + self.column([*queues, *queues, *[0.5] * CLOUDS])

    def observe(self, state: Array) -> Array:
        before, queues, clouds = self._parts(state)
        seen = (
            self.arrays.zeros_like(queues) + clouds[..., at : at + 1, :] for at in range(CLOUDS)
        )
        return self.by_agent(before, queues, *seen)

    def step(self, state: Array, action: Array, noise: Array) -> tuple[Array, Array, Array]:
        arrays = self.arrays
        _, queues, clouds = self._parts(state)
        wanted = self.look_up(AMOUNTS * CLOUDS, action)
        left = queues + _MOST_ARRIVING * noise - wanted
        sent = wanted + arrays.minimum(left, 0.0)
        goes_to = np.eye(CLOUDS).repeat(len(AMOUNTS), axis=1)
        received = [arrays.sum(sent * self.look_up(row, action), axis=-2) for row in goes_to]
        cleared = _MOST_ARRIVING / 2 * self.agents / CLOUDS
        load = clouds + arrays.stack(received, axis=-2) - cleared
        losses = arrays.minimum(1.0 - load, 0.0) + _IDLE_COST * arrays.minimum(load, 0.0)
        reward = arrays.sum(losses, axis=-2)
        after = [queues, arrays.clip(left, 0.0, 1.0), arrays.clip(load, 0.0, 1.0)]
        return arrays.concatenate(after, axis=-2), reward, self.never(reward)

    def _parts(self, state: Array) -> tuple[Array, Array, Array]:
        n = self.agents
        return state[..., :n, :], state[..., n : 2 * n, :], state[..., 2 * n :, :]
