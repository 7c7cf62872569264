"""Built-in environments as pure functions of tensors, to step inside a compiled call.

For S seeds with E environments each, `step(state, action, elapsed)` gives (state, reward,
terminated). A state is (S, state_size, E), and the agent gets `observe(state)`, which may hide
some of it. A continuous action is (S, dimensions, E), in the environment's units and within its
bounds, and that of a team of N is (S, N, E). All else is (S, E). A discrete action is int32, and so
is `elapsed`, the number of steps that the episode had before this one. A stepper whose
`noise_size` is not 0 also takes `noise`, (S, noise_size, E), uniform in [0, 1).
"""

from keras import ops

from .catalogue import entry, load
from .errors import InputError
from .making import as_table, make_env, observation_table
from .physics.ruled import RulesStepper
from .physics.stepper import Outcome, PhysicsStepper, Tensor
from .rules import Rules
from .settings import EnvSettings
from .table import TableEnv
from .task import Task


class TableStepper:
    """A finite environment. The state is its index; `observations` is (states, size)."""

    state_size, noise_size = 1, 0

    def __init__(self, env: TableEnv, dtype: str) -> None:
        self.observations = observation_table(env).astype(dtype)
        table = env.table
        self._num_actions = table.reward.shape[1]
        self._starts = table.starts.astype(dtype)
        self._next_state = table.next_state.ravel().astype(dtype)
        self._reward = table.reward.ravel().astype(dtype)
        self._terminal = table.terminal.ravel()
        self._fade = table.fade

    def observe(self, state: Tensor) -> Tensor:
        """Still the index, by which a model looks up `observations`."""
        return state

    def reset(self, noise: Tensor) -> Tensor:
        return ops.take(self._starts, ops.cast(noise * len(self._starts), "int32"), axis=0)

    def step(self, state: Tensor, action: Tensor, elapsed: Tensor, noise: Tensor = None) -> Outcome:
        move = ops.cast(state[:, 0], "int32") * self._num_actions + action
        after, reward, terminal = (
            ops.take(column, move, axis=0)
            for column in (self._next_state, self._reward, self._terminal)
        )
        if self._fade:
            reward = reward * (1.0 - self._fade * ops.cast(elapsed + 1, reward.dtype))
        return after[:, None], reward, terminal


Stepper = PhysicsStepper | TableStepper


def make_stepper(settings: EnvSettings, task: Task, dtype: str) -> Stepper | None:
    """None for an environment that steps on the host."""
    if task.stepping == "host":
        return None
    stepper: Stepper
    if task.stepping == "physics" and (name := entry(settings.id).stepper):
        stepper = _physics(name, settings, dtype)
        if len(stepper.centre) == task.observation_size:
            return stepper
    elif task.stepping == "table" and (env := as_table(make_env(settings), settings)):
        stepper = TableStepper(env, dtype)
        if stepper.observations.shape == (task.num_states, task.observation_size):
            return stepper
    reason = (
        f"{settings.id!r} is not the environment that the run's task.json describes. Restore "
        "config.toml, or train a new run."
    )
    raise InputError(reason, "env.id")


def _physics(name: str, settings: EnvSettings, dtype: str) -> PhysicsStepper:
    kind = load(name)
    if issubclass(kind, Rules):
        own = {key: getattr(settings, key) for key in entry(settings.id).settings}
        return RulesStepper(kind(**own, arrays=ops, dtype=dtype))
    return kind(settings, dtype)
