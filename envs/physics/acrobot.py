"""Acrobot-v1."""

import math

import numpy as np
from keras import ops

from .stepper import Outcome, PhysicsStepper, Tensor, state_of, values_of

_SECONDS = 0.2


class Acrobot(PhysicsStepper):
    """The state is (cos θ₁, sin θ₁, cos θ₂, sin θ₂, ω₁, ω₂).

    θ₁ is the upper link's angle from hanging down, and θ₂ the lower link's from the upper.
    """

    centre = np.zeros(6)
    spread = np.array([0.7, 0.7, 0.7, 0.7, 2.0, 4.0])

    def reset(self, noise: Tensor) -> Tensor:
        return _observed(*values_of(0.2 * noise - 0.1)[:4])

    def step(self, state: Tensor, action: Tensor, elapsed: Tensor, noise: Tensor = None) -> Outcome:
        cos1, sin1, cos2, sin2, spin1, spin2 = values_of(state)
        torque = ops.cast(action, state.dtype) - 1.0
        now = state_of(ops.arctan2(sin1, cos1), ops.arctan2(sin2, cos2), spin1, spin2)
        # One Runge–Kutta step of the fourth order.
        k1 = _rates(now, torque)
        k2 = _rates(now + _SECONDS / 2 * k1, torque)
        k3 = _rates(now + _SECONDS / 2 * k2, torque)
        k4 = _rates(now + _SECONDS * k3, torque)
        angle1, angle2, spin1, spin2 = values_of(now + _SECONDS / 6 * (k1 + 2.0 * (k2 + k3) + k4))
        spin1 = ops.clip(spin1, -4 * math.pi, 4 * math.pi)
        spin2 = ops.clip(spin2, -9 * math.pi, 9 * math.pi)
        is_up = ops.cos(angle1) + ops.cos(angle1 + angle2) < -1.0
        return _observed(angle1, angle2, spin1, spin2), ops.cast(is_up, state.dtype) - 1.0, is_up


def _observed(angle1: Tensor, angle2: Tensor, spin1: Tensor, spin2: Tensor) -> Tensor:
    cos, sin = ops.cos, ops.sin
    return state_of(cos(angle1), sin(angle1), cos(angle2), sin(angle2), spin1, spin2)


def _rates(now: Tensor, torque: Tensor) -> Tensor:
    """d/dt of (θ₁, θ₂, ω₁, ω₂), for links of unit mass, length and inertia, and g = 9.8.

    It solves M·ω̇ = f, where M = [[3.5 + cos θ₂, m], [m, 1.25]] and m = 1.25 + ½·cos θ₂.
    """
    angle1, angle2, spin1, spin2 = values_of(now)
    cos, half_sin = ops.cos(angle2), 0.5 * ops.sin(angle2)
    lower_weight = 4.9 * ops.sin(angle1 + angle2)
    force1 = half_sin * spin2 * (spin2 + 2.0 * spin1) - 14.7 * ops.sin(angle1) - lower_weight
    force2 = torque - half_sin * spin1 * spin1 - lower_weight
    upper, mixed = 3.5 + cos, 1.25 + 0.5 * cos
    determinant = 1.25 * upper - mixed * mixed
    rate1 = (1.25 * force1 - mixed * force2) / determinant
    rate2 = (upper * force2 - mixed * force1) / determinant
    return state_of(spin1, spin2, rate1, rate2)
