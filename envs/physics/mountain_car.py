"""MountainCar-v0 and MountainCarContinuous-v0."""

import numpy as np
from keras import ops

from .stepper import Outcome, PhysicsStepper, Tensor, state_of, values_of

_LEFT_END, _RIGHT_END, _TOP_SPEED = -1.2, 0.6, 0.07


class MountainCar(PhysicsStepper):
    """The state is (position, velocity)."""

    centre = np.array([-0.5, 0.0])
    spread = np.array([0.35, 0.025])

    def reset(self, noise: Tensor) -> Tensor:
        position = 0.2 * noise[..., 0, :] - 0.6
        return state_of(position, ops.zeros_like(position))

    def step(self, state: Tensor, action: Tensor, elapsed: Tensor, noise: Tensor = None) -> Outcome:
        push = 0.001 * (ops.cast(action, state.dtype) - 1.0)
        state, arrived = _drive(state, push, goal=0.5)
        return state, -ops.ones_like(push), arrived


class ContinuousMountainCar(MountainCar):
    def step(self, state: Tensor, action: Tensor, elapsed: Tensor, noise: Tensor = None) -> Outcome:
        force = action[:, 0]
        state, arrived = _drive(state, 0.0015 * force, goal=0.45)
        return state, 100.0 * ops.cast(arrived, state.dtype) - 0.1 * force * force, arrived


def _drive(state: Tensor, push: Tensor, goal: float) -> tuple[Tensor, Tensor]:
    position, speed = values_of(state)
    speed = ops.clip(speed + push - 0.0025 * ops.cos(3.0 * position), -_TOP_SPEED, _TOP_SPEED)
    position = ops.clip(position + speed, _LEFT_END, _RIGHT_END)
    speed = ops.where((position <= _LEFT_END) & (speed < 0.0), ops.zeros_like(speed), speed)
    return state_of(position, speed), (position >= goal) & (speed >= 0.0)
