"""Built-in environments as pure functions of tensors, to step inside a compiled call.

A state is (seeds, state_size, envs). Actions, rewards and endings are (seeds, envs).
"""

import math
from typing import Any

import numpy as np
from keras import ops

from .settings import EnvSettings
from .table import TableEnv
from .task import Task, make_env, observation_table

Tensor = Any


class CartPoleStepper:
    """Gymnasium's CartPole. The state is the observation: (x, ẋ, φ, φ̇)."""

    state_size = 4
    observations = None
    # Roughly how far each value strays while the pole is still up.
    spread = np.array([1.2, 1.0, 0.1, 0.6])

    def reset(self, noise: Tensor) -> Tensor:
        """`noise` is uniform in [0, 1), shaped like a state."""
        return 0.1 * noise - 0.05

    def step(self, state: Tensor, action: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        gravity, total_mass, pole_mass, half_length, seconds = 9.8, 1.1, 0.1, 0.5, 0.02
        speed, angle, spin = (state[:, row] for row in (1, 2, 3))
        force = 20.0 * ops.cast(action, state.dtype) - 10.0
        cos, sin = ops.cos(angle), ops.sin(angle)
        push = (force + pole_mass * half_length * spin * spin * sin) / total_mass
        inertia = half_length * (4 / 3 - pole_mass * cos * cos / total_mass)
        spin_rate = (gravity * sin - cos * push) / inertia
        speed_rate = push - pole_mass * half_length * spin_rate * cos / total_mass
        state = state + seconds * ops.stack([speed, speed_rate, spin, spin_rate], axis=1)
        fallen = (ops.abs(state[:, 0]) > 2.4) | (ops.abs(state[:, 2]) > math.radians(12))
        return state, ops.ones_like(force), fallen


class TableStepper:
    """A finite environment. The state is its index; `observations` is (states, size)."""

    state_size = 1

    def __init__(self, env: TableEnv, dtype: str) -> None:
        self.observations = observation_table(env).astype(dtype)
        table = env.table
        self._num_actions = table.reward.shape[1]
        self._starts = table.starts.astype(dtype)
        self._next_state = table.next_state.ravel().astype(dtype)
        self._reward = table.reward.ravel().astype(dtype)
        self._terminal = table.terminal.ravel()

    def reset(self, noise: Tensor) -> Tensor:
        return ops.take(self._starts, ops.cast(noise * len(self._starts), "int32"), axis=0)

    def step(self, state: Tensor, action: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        move = ops.cast(state[:, 0], "int32") * self._num_actions + action
        after, reward, terminal = (
            ops.take(column, move, axis=0)
            for column in (self._next_state, self._reward, self._terminal)
        )
        return after[:, None], reward, terminal


Stepper = CartPoleStepper | TableStepper


def make_stepper(settings: EnvSettings, task: Task, dtype: str) -> Stepper | None:
    """None for an environment that steps on the host."""
    if task.stepping == "table":
        env: Any = make_env(settings).unwrapped
        return TableStepper(env, dtype)
    return CartPoleStepper() if task.stepping == "cartpole" else None
