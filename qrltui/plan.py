"""From choices to a checked, fully resolved plan, without loading a numerical framework."""

import sys
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from typing import Any

from .agents.blueprint import Blueprint
from .agents.circuits.circuit import Circuit
from .agents.circuits.cost import least_gradient_bytes, state_size
from .agents.devices.checks import check_simulator, missing_budget
from .agents.devices.cost import update_executions
from .agents.footprint import Footprint, footprint
from .agents.settings import MOST_CUTOFF
from .agents.sizing import check_width, count_wires, with_circuit_built, with_sizes
from .config import LARGEST_FILE, SETTINGS, Choices, Config, learner_defaults, validate
from .envs.errors import InputError
from .envs.extras import require_extra
from .envs.resolving import resolve_env
from .envs.task import Task
from .machine import USABLE_SHARE, total_memory
from .store.autoencoders import check_pretrained_fits, with_shape_of_pretrained
from .text import format_bytes

# With fewer amplitudes than this, it is not the state that fills the memory.
_LARGE_STATE = 10_000
# The compiled step counts them in int32.
_MOST_UPDATES = 2**31 - 1


@dataclass(frozen=True)
class Plan:
    config: Config
    blueprint: Blueprint
    gpu_memory: int = 0
    """Free bytes on the GPU that the plan has been placed on."""

    @classmethod
    def of(cls, config: Config, task: Task) -> "Plan":
        # A stored config may have been edited, and a blueprint lists every wire.
        check_width(config)
        return cls(config, Blueprint(config, task))

    @property
    def task(self) -> Task:
        return self.blueprint.task

    @property
    def state_size(self) -> int:
        """Complex amplitudes; 0 for a classical policy."""
        circuit = self.blueprint.circuit
        return state_size(circuit, self.config.circuit.cutoff) if circuit else 0

    @property
    def shape(self) -> str:
        """Equal for plans that differ only in plain numbers, and so can share a compiled call."""
        free = {*self.config.per_seed_numbers(), "run.seed"}
        return repr({key: one for key, one in self.config.as_choices().items() if key not in free})

    @property
    def memory_limit(self) -> int:
        limit = _memory_limit(self.config)
        # JAX takes three quarters of a GPU at most.
        return int(min(limit, 0.7 * self.gpu_memory) if self.gpu_memory else limit)

    def footprint(self, cutoff: int | None = None, seeds: int | None = None) -> Footprint:
        run = self.config.run
        cutoff = cutoff or self.config.circuit.cutoff
        seeds, on_gpu = seeds or run.seeds, bool(self.gpu_memory)
        return footprint(self.blueprint, seeds, cutoff, run.precision, self.memory_limit, on_gpu)

    def higher_cutoff(self, cutoff: int, kept_norm: float, seeds: int | None = None) -> int | None:
        """The next cutoff to try when `cutoff` keeps too little, or None if none fits in memory."""
        for higher in range(min(cutoff + (2 if kept_norm > 0.9 else 4), MOST_CUTOFF), cutoff, -1):
            if self.footprint(higher, seeds).total_bytes <= self.memory_limit:
                return higher
        return None

    @property
    def total_updates(self) -> int:
        return min(-(-self.config.run.steps // self.config.steps_per_update), _MOST_UPDATES)

    @cached_property
    def update_executions(self) -> int:
        """The most circuits that one update of all seeds sends to an external simulator."""
        is_external = self.config.simulator.is_external
        return self.config.run.seeds * update_executions(self.blueprint) if is_external else 0

    def executions(self, steps_done: int = 0) -> int:
        """The same for the rest of training."""
        left = self.total_updates - steps_done // self.config.steps_per_update
        return left * self.update_executions

    def summary(self, cutoff: int | None = None) -> dict[str, Any]:
        """At `cutoff`, if training has raised it."""
        circuit, cutoff = self.blueprint.circuit, cutoff or self.config.circuit.cutoff
        return {
            "config": self.config.model_dump(mode="json"),
            "parameters": self.blueprint.parameters,
            **({"notes": list(self.task.notes)} if self.task.notes else {}),
            "state_size": state_size(circuit, cutoff) if circuit else 0,
            "memory_bytes": self.footprint(cutoff).total_bytes,
            "most_executions": self.executions(),
            "most_shots": self.executions() * self.config.noise.shots,
        }


def make_plan(choices: Choices) -> Plan:
    """Raises InputError, with the setting as its `key`, for anything that could not be trained."""
    config = validate(learner_defaults(choices) | with_shape_of_pretrained(choices))
    env, task = resolve_env(config.env)
    run = config.run
    if "engine" not in run.model_fields_set and not find_spec("tensorflow"):
        run = run.model_copy(update={"engine": "jax"})
    search = config.search
    if config.uses("search.steps") and "steps" not in search.model_fields_set:
        search = search.model_copy(update={"steps": run.steps // 2})
    config = config.model_copy(update={"env": env, "run": run, "search": search})
    config = with_sizes(config, task)
    _check_state_fits(config)
    plan = Plan.of(with_circuit_built(config, task), task)
    _check_derived(plan.config)
    check_machine(plan)
    check_pretrained_fits(plan.blueprint)
    if reason := budget_shortfall(plan, 0):
        raise InputError(reason, "simulator.budget")
    return plan


def budget_shortfall(plan: Plan, executed: int) -> str:
    """Why no further update may begin after `executed` circuits; empty if one may."""
    budget, needed = plan.config.simulator.budget, plan.update_executions
    if not 0 < budget < executed + needed:
        return missing_budget(plan.config.simulator)
    return (
        f"{executed:,} of the budget's {budget:,} circuit executions are spent, and an update may "
        f"take {needed:,}. Raise simulator.budget to {executed + needed:,} or more."
    )


def check_machine(plan: Plan) -> None:
    """Refuse a plan that this machine cannot train."""
    config = plan.config
    if config.run.engine == "jax":
        require_extra("jax", "jax", "run.engine")
    elif not find_spec("tensorflow"):
        reason = "tensorflow is not installed. Use --engine jax, or add it: pip install tensorflow"
        raise InputError(reason, "run.engine")
    check_simulator(plan.blueprint)
    if config.simulator.is_external and config.run.device == "gpu":
        reason = f"{config.simulator.name} does the circuit's work, so use cpu or auto."
        raise InputError(reason, "run.device")
    needed = plan.footprint().total_bytes
    if needed <= plan.memory_limit:
        return
    excess = f"about {_excess(needed, plan.memory_limit)}"
    if config.run.seeds > 1 and plan.footprint(seeds=1).total_bytes <= plan.memory_limit:
        raise InputError(f"{config.run.seeds} seeds need {excess}. Use fewer.", "run.seeds")
    if plan.state_size < _LARGE_STATE:
        reason = f"training needs {excess}. Raise the limit, or use smaller rollouts and networks."
        raise InputError(reason, "run.memory_gb")
    raise _state_refusal(config, plan.state_size, excess)


def _check_state_fits(config: Config) -> None:
    """Refuse a hopeless state before its gates are listed, which may take a minute."""
    chosen, backend = config.circuit, config.circuit_backend
    if backend == "classical" or chosen.generates:
        return
    bare = Circuit(count_wires(config), (), "p" if backend == "qumode" else "z")
    moved = 1 if chosen.gates or chosen.custom else bare.wires
    size, least = state_size(bare, chosen.cutoff), least_gradient_bytes(bare, chosen.cutoff, moved)
    if size >= _LARGE_STATE and least > (limit := _memory_limit(config)):
        raise _state_refusal(config, size, f"at least {_excess(least, limit)}")


def _check_derived(config: Config) -> None:
    """A run is read back from its stored settings, so those that follow must be within limits."""
    try:
        validate(config.as_choices())
    except InputError as error:
        reason = f"it follows from the other settings, and then {error.reason}"
        raise InputError(reason, error.key) from None
    if len(config.as_toml().encode()) > LARGEST_FILE:
        raise InputError(f"the settings take over {LARGEST_FILE:,} bytes. Shorten the longest.")


def _memory_limit(config: Config) -> float:
    return min(config.run.memory_gb * 1e9, sys.maxsize) or USABLE_SHARE * total_memory()


def _excess(needed: float, limit: float) -> str:
    return (
        f"{format_bytes(needed)} of memory, and the limit is {format_bytes(limit)} (run.memory_gb)"
    )


def _state_refusal(config: Config, size: int, excess: str) -> InputError:
    remedy = "Lower the latent size" + " or circuit.cutoff" * (config.circuit_backend == "qumode")
    return InputError(
        f"a state of {size:,} amplitudes needs {excess}. {remedy}.", "autoencoder.latent"
    )


def essential_choices(config: Config) -> Choices:
    """The fewest choices that resolve to `config`, so that derived settings follow later edits."""
    full = config.as_choices()
    defaults = Config().as_choices() | learner_defaults(full)

    def is_derived(key: str) -> bool:
        return key not in SETTINGS or SETTINGS[key].is_derived

    choices = {
        key: value for key, value in full.items() if is_derived(key) or value != defaults.get(key)
    }
    for key in reversed([key for key in choices if is_derived(key)]):
        fewer = {other: value for other, value in choices.items() if other != key}
        try:
            if make_plan(fewer).config.as_choices() == full:
                choices = fewer
        except InputError:
            continue
    return choices
