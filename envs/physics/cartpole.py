"""CartPole-v0 and CartPole-v1."""

import math

import numpy as np
from keras import ops

from .stepper import Outcome, PhysicsStepper, Tensor, state_of, values_of


class CartPole(PhysicsStepper):
    """The state is (x, ẋ, φ, φ̇)."""

    centre = np.zeros(4)
    # Roughly how far each value strays while the pole is still up.
    spread = np.array([1.2, 1.0, 0.1, 0.6])

    def reset(self, noise: Tensor) -> Tensor:
        return 0.1 * noise - 0.05

    def step(self, state: Tensor, action: Tensor, elapsed: Tensor) -> Outcome:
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
