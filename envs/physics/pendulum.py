"""Pendulum-v1."""

import math

import numpy as np
from keras import ops

from .stepper import Outcome, PhysicsStepper, Tensor, state_of, values_of

_SECONDS, _TOP_SPIN = 0.05, 8.0


class Pendulum(PhysicsStepper):
    """The state is (cos θ, sin θ, ω), with θ = 0 upright, and ω̇ = 15·sin θ + 3·torque."""

    centre = np.zeros(3)
    spread = np.array([0.7, 0.7, 3.5])

    def reset(self, noise: Tensor) -> Tensor:
        turn, spin, _ = values_of(2.0 * noise - 1.0)
        return state_of(ops.cos(math.pi * turn), ops.sin(math.pi * turn), spin)

    def step(self, state: Tensor, action: Tensor, elapsed: Tensor, noise: Tensor = None) -> Outcome:
        cos, sin, spin = values_of(state)
        angle, torque = ops.arctan2(sin, cos), action[:, 0]
        cost = angle * angle + 0.1 * spin * spin + 0.001 * torque * torque
        spin = ops.clip(spin + _SECONDS * (15.0 * sin + 3.0 * torque), -_TOP_SPIN, _TOP_SPIN)
        angle = angle + _SECONDS * spin
        never = ops.zeros_like(cost, dtype="bool")
        return state_of(ops.cos(angle), ops.sin(angle), spin), -cost, never
