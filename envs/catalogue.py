"""The environments that we know by name. Reading this needs no numerical framework."""

from typing import NamedTuple

from . import (
    BUILDER,
    CUED_MAZE,
    DRONES,
    LAKE,
    MAZE,
    OFFLOADING,
    PO_CARTPOLE,
    PO_CARTPOLE_HARD,
    RADIO,
    RECALL,
)


class Physics(NamedTuple):
    stepper: str
    """module:name within `physics/`, which is imported only to train or play."""
    action_names: tuple[str, ...] = ()
    """For an environment that does not name its own."""


# Which of (x, ẋ, φ, φ̇) the agent sees.
CARTPOLE_VIEWS = {
    "CartPole-v0": (0, 1, 2, 3),
    "CartPole-v1": (0, 1, 2, 3),
    PO_CARTPOLE: (0, 1, 2),
    PO_CARTPOLE_HARD: (0, 2),
}

PHYSICS = {
    **dict.fromkeys(CARTPOLE_VIEWS, Physics("cartpole:CartPole", ("left", "right"))),
    "Acrobot-v1": Physics("acrobot:Acrobot", ("left", "rest", "right")),
    "MountainCar-v0": Physics("mountain_car:MountainCar", ("left", "coast", "right")),
    "MountainCarContinuous-v0": Physics("mountain_car:ContinuousMountainCar", ("force",)),
    "Pendulum-v1": Physics("pendulum:Pendulum", ("torque",)),
    OFFLOADING: Physics("ruled:offloading"),
    DRONES: Physics("ruled:drones"),
    BUILDER: Physics("ruled:building"),
}

# Their PettingZoo classes, in `parallel`.
TEAMS = {OFFLOADING: "OffloadingEnv", DRONES: "DronesEnv"}

# Mean returns to hold a result against, for the environment as it comes.
YARDSTICKS = {OFFLOADING: {"random play": -3.6, "the fixed policy": -1.4}}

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
    PO_CARTPOLE: "Balance a pole without seeing how fast it turns",
    PO_CARTPOLE_HARD: "Balance a pole without seeing any speed",
    RECALL: "Name a cue after it has gone; needs memory",
    OFFLOADING: "A team of edges keeps two clouds' queues level",
    DRONES: "A team of drones covers users; a stand-in task",
    BUILDER: "Build a circuit that reaches a target state",
    "MiniGrid-Empty-5x5-v0": "Cross a small room, from 147 numbers",
    "MiniGrid-Empty-6x6-v0": "Cross a medium room, from 147 numbers",
    "MiniGrid-Empty-8x8-v0": "Cross a large room, from 147 numbers",
    "MiniGrid-Empty-Random-5x5-v0": "Cross a small room, from a random start",
    "MiniGrid-Empty-Random-6x6-v0": "Cross a medium room, from a random start",
}
