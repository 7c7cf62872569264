"""CartPole, in full view or partly hidden."""

import math

import numpy as np
from keras import ops

from ..catalogue import CARTPOLE_VIEWS
from ..settings import EnvSettings
from .stepper import Outcome, PhysicsStepper, Tensor, state_of, values_of


class CartPole(PhysicsStepper):
    """The state is (x, ẋ, φ, φ̇)."""

    state_size = 4

    def __init__(self, settings: EnvSettings, dtype: str) -> None:
        self._shown = list(CARTPOLE_VIEWS[settings.id])
        self.centre = np.zeros(len(self._shown))
        # Roughly how far each value strays while the pole is still up.
        self.spread = np.array([1.2, 1.0, 0.1, 0.6])[self._shown]

    def observe(self, state: Tensor) -> Tensor:
        if len(self._shown) == self.state_size:
            return state
        return state_of(*(state[..., row, :] for row in self._shown))

    def reset(self, noise: Tensor) -> Tensor:
        return 0.1 * noise - 0.05

    def step(self, state: Tensor, action: Tensor, elapsed: Tensor, noise: Tensor = None) -> Outcome:
        gravity, total_mass, pole_mass, half_length, seconds = 9.8, 1.1, 0.1, 0.5, 0.02
        _, speed, angle, spin = values_of(state)
        force = 20.0 * ops.cast(action, state.dtype) - 10.0
        cos, sin = ops.cos(angle), ops.sin(angle)
        push = (force + pole_mass * half_length * spin * spin * sin) / total_mass
        inertia = half_length * (4 / 3 - pole_mass * cos * cos / total_mass)
        spin_rate = (gravity * sin - cos * push) / inertia
        speed_rate = push - pole_mass * half_length * spin_rate * cos / total_mass
        state = state + seconds * state_of(speed, speed_rate, spin, spin_rate)
        fallen = (ops.abs(state[:, 0]) > 2.4) | (ops.abs(state[:, 2]) > math.radians(12))
        return state, ops.ones_like(force), fallen
