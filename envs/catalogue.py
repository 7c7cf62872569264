"""The environments that we know by name. Reading this imports none of them."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any, NamedTuple

MAZE = "qrltui/Maze-v0"
CUED_MAZE = "qrltui/CuedMaze-v0"
LAKE = "qrltui/FrozenLake-v0"
RADIO = "qrltui/Radio-v0"
RECALL = "qrltui/Recall-v0"
PO_CARTPOLE = "qrltui/POCartPole-v0"
PO_CARTPOLE_HARD = "qrltui/POCartPoleHard-v0"
OFFLOADING = "qrltui/Offloading-v0"
DRONES = "qrltui/Drones-v0"
BUILDER = "qrltui/Builder-v0"

# Which of (x, ẋ, φ, φ̇) the agent sees.
CARTPOLE_VIEWS = {
    "CartPole-v0": (0, 1, 2, 3),
    "CartPole-v1": (0, 1, 2, 3),
    PO_CARTPOLE: (0, 1, 2),
    PO_CARTPOLE_HARD: (0, 2),
}
CARTPOLES = tuple(CARTPOLE_VIEWS)
MAZES = (MAZE, CUED_MAZE)


class BuiltIn(NamedTuple):
    """Code is named as module:Name within this package, and `load` imports it when it is needed."""

    description: str
    """Its line in the menu. With none, it is not listed."""
    env: str = ""
    """Its Gymnasium class, unless another package registers it or it is a team."""
    max_steps: int | None = None
    kwargs: Mapping[str, Any] = {}
    stepper: str = ""
    """A `PhysicsStepper` or `Rules`. A `TableEnv` needs none."""
    scene: str = ""
    is_team: bool = False
    """Its stepper is `TeamRules`, which also make its PettingZoo environment."""
    action_names: tuple[str, ...] = ()
    """For an environment that does not name its own."""
    settings: tuple[str, ...] = ()
    """Those of `EnvSettings` that only some environments have. They go to its constructor."""


def load(name: str) -> Any:
    return resolve_name(f"{__package__}.{name}")


def _cartpole(description: str, **facts: Any) -> BuiltIn:
    stepper, scene = "physics.cartpole:CartPole", "scenes.cartpole:CartPoleScene"
    return BuiltIn(
        description, stepper=stepper, scene=scene, action_names=("left", "right"), **facts
    )


def _hidden_cartpole(description: str, view: str) -> BuiltIn:
    env = "hidden_cartpole:HiddenCartPoleEnv"
    return _cartpole(description, env=env, max_steps=200, kwargs={"view": view})


def _maze(description: str, env: str) -> BuiltIn:
    settings = ("layout", "solid_walls", "random_start")
    return BuiltIn(description, env, 100, scene="scenes.maze:MazeScene", settings=settings)


def _team(description: str, rules: str, scene: str = "") -> BuiltIn:
    return BuiltIn(description, stepper=rules, scene=scene, is_team=True, settings=("agents",))


ENVIRONMENTS = {
    "CartPole-v1": _cartpole("Balance a pole, from 4 numbers"),
    "CartPole-v0": _cartpole(""),
    MAZE: _maze("Find the target, from a picture", "maze:MazeEnv"),
    CUED_MAZE: _maze("A picture, and a cue that names the target", "maze:CuedMazeEnv"),
    "Acrobot-v1": BuiltIn(
        "Swing a double pendulum up, from 6 numbers",
        stepper="physics.acrobot:Acrobot",
        scene="scenes.acrobot:AcrobotScene",
        action_names=("left", "rest", "right"),
    ),
    "MountainCar-v0": BuiltIn(
        "Climb out of a valley, from 2 numbers",
        stepper="physics.mountain_car:MountainCar",
        scene="scenes.mountain_car:MountainCarScene",
        action_names=("left", "coast", "right"),
    ),
    "MountainCarContinuous-v0": BuiltIn(
        "Climb out of a valley, with any force",
        stepper="physics.mountain_car:ContinuousMountainCar",
        scene="scenes.mountain_car:MountainCarScene",
        action_names=("force",),
    ),
    "Pendulum-v1": BuiltIn(
        "Hold a pendulum upright, with any torque",
        stepper="physics.pendulum:Pendulum",
        scene="scenes.pendulum:PendulumScene",
        action_names=("torque",),
    ),
    LAKE: BuiltIn(
        "Cross the ice by the shortest safe path",
        "lake:LakeEnv",
        100,
        scene="scenes.lake:LakeScene",
    ),
    RADIO: BuiltIn(
        "Pick a radio channel that is free", "radio:RadioEnv", 100, scene="scenes.radio:RadioScene"
    ),
    PO_CARTPOLE: _hidden_cartpole("Balance a pole without seeing how fast it turns", PO_CARTPOLE),
    PO_CARTPOLE_HARD: _hidden_cartpole("Balance a pole without seeing any speed", PO_CARTPOLE_HARD),
    RECALL: BuiltIn(
        "Name a cue after it has gone; needs memory",
        "recall:RecallEnv",
        scene="scenes.recall:RecallScene",
    ),
    OFFLOADING: _team(
        "A team of edges keeps two clouds' queues level",
        "offloading:Offloading",
        "scenes.offloading:OffloadingScene",
    ),
    DRONES: _team(
        "A team of drones covers users; a stand-in task",
        "drones:Drones",
        "scenes.drones:DronesScene",
    ),
    BUILDER: BuiltIn(
        "Build a circuit that reaches a target state",
        "builder:BuilderEnv",
        20,
        stepper="builder_rules:Building",
        scene="scenes.builder:BuilderScene",
        settings=("target", "noise", "fidelity"),
    ),
    "MiniGrid-Empty-5x5-v0": BuiltIn("Cross a small room, from 147 numbers"),
    "MiniGrid-Empty-6x6-v0": BuiltIn("Cross a medium room, from 147 numbers"),
    "MiniGrid-Empty-8x8-v0": BuiltIn("Cross a large room, from 147 numbers"),
    "MiniGrid-Empty-Random-5x5-v0": BuiltIn("Cross a small room, from a random start"),
    "MiniGrid-Empty-Random-6x6-v0": BuiltIn("Cross a medium room, from a random start"),
}

BUILT_IN = {name: one.description for name, one in ENVIRONMENTS.items() if one.description}
PHYSICS = {name: one for name, one in ENVIRONMENTS.items() if one.stepper}
TEAMS = tuple(name for name, one in ENVIRONMENTS.items() if one.is_team)

# Mean returns to hold a result against, for the environment as it comes.
YARDSTICKS = {OFFLOADING: {"random play": -3.6, "the fixed policy": -1.4}}


def entry(env_id: str) -> BuiltIn:
    """An empty one for an environment that we do not know."""
    return ENVIRONMENTS.get(env_id, BuiltIn(""))
