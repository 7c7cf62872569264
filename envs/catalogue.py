"""The environments that we know by name. Reading this needs no numerical framework."""

from typing import NamedTuple

from . import CUED_MAZE, LAKE, MAZE, RADIO


class Physics(NamedTuple):
    stepper: str
    """module:Class within `physics/`, which is imported only to train or play."""
    action_names: tuple[str, ...]


PHYSICS = {
    "CartPole-v0": Physics("cartpole:CartPole", ("left", "right")),
    "CartPole-v1": Physics("cartpole:CartPole", ("left", "right")),
    "Acrobot-v1": Physics("acrobot:Acrobot", ("left", "rest", "right")),
    "MountainCar-v0": Physics("mountain_car:MountainCar", ("left", "coast", "right")),
    "MountainCarContinuous-v0": Physics("mountain_car:ContinuousMountainCar", ("force",)),
    "Pendulum-v1": Physics("pendulum:Pendulum", ("torque",)),
}

BUILT_IN = {
    "CartPole-v1": "Balance a pole, from 4 numbers",
    MAZE: "Find the target, from a picture",
    CUED_MAZE: "A picture, and a cue that names the target",
    "Acrobot-v1": "Swing a double pendulum up, from 6 numbers",
    "MountainCar-v0": "Climb out of a valley, from 2 numbers",
    "MountainCarContinuous-v0": "Climb out of a valley, with any force",
    "Pendulum-v1": "Hold a pendulum upright, with any torque",
    LAKE: "Cross the ice by the shortest safe path",
    RADIO: "Pick a radio channel that is free",
    "MiniGrid-Empty-5x5-v0": "Cross a small room, from 147 numbers",
    "MiniGrid-Empty-6x6-v0": "Cross a medium room, from 147 numbers",
    "MiniGrid-Empty-8x8-v0": "Cross a large room, from 147 numbers",
}
