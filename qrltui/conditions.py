"""The conditions under which a circuit runs: its simulator, shots and noise, and what they cost."""

from collections.abc import Mapping
from typing import Any

from .agents.devices.cost import playing_executions
from .agents.devices.settings import COMPILED, SimulatorSettings
from .agents.noise.settings import NoiseSettings
from .config import Choices, Config, flatten, format_value
from .envs.errors import InputError
from .plan import Plan
from .text import counted

# A run's own device is never used unasked: it may cost money, and be handed credentials.
OWN_SIMULATOR = flatten({"simulator": SimulatorSettings().model_dump()})
EXACT = flatten({"noise": NoiseSettings().model_dump()})


def check_conditions(changes: Choices) -> None:
    for key in changes:
        if not key.startswith(("noise.", "simulator.")):
            raise InputError("a trained agent takes only noise and simulator settings.", key)


def playing_conditions(stored: Config, changes: Choices) -> Choices:
    """What to lay over a run's settings to play its agent."""
    check_conditions(changes)
    usual = dict(OWN_SIMULATOR)
    has_only_device_shots = stored.circuit.generates or stored.search.type != "none"
    if has_only_device_shots and changes.get("simulator.name", COMPILED) == COMPILED:
        usual["noise.shots"] = 0
    return usual | changes


def resumed_conditions(stored: Config, changes: Choices) -> Choices:
    """`changes`, and no longer the settings of a simulator that they replace."""
    name = changes.get("simulator.name", stored.simulator.name)
    if name == stored.simulator.name:
        return changes
    return (OWN_SIMULATOR if name == COMPILED else {"simulator.options": ""}) | changes


def unusual_conditions(config: Config) -> Choices:
    """The settings of noise and simulator that are not at their defaults."""
    usual = Config().as_choices()
    return {
        key: value
        for key, value in config.as_choices().items()
        if key.startswith(("noise.", "simulator.")) and value != usual[key]
    }


def conditions_phrase(config: Config) -> str:
    chosen, shots = config.simulator, config.noise.shots
    place = chosen.name if chosen.is_external else "the compiled simulator"
    noise = [
        f"{key} {format_value(value)}"
        for key, value in unusual_conditions(config).items()
        if key.startswith("noise.") and key != "noise.shots"
    ]
    measured = counted(shots, "shot") if shots else "no shots" if noise else "exact"
    return ", ".join([place + f" ({chosen.options})" * bool(chosen.options), measured, *noise])


def usage_phrase(executions: int, shots: int) -> str:
    """`shots` is their total."""
    return counted(executions, "circuit execution") + f" and {shots:,} shots" * bool(shots)


def played_phrase(facts: Mapping[str, Any]) -> str:
    """From `Agent.conditions`."""
    usage = usage_phrase(facts["executions"], facts["total_shots"])
    return f"Played on {facts['conditions']}" + f": {usage}" * bool(facts["executions"]) + "."


def training_cost(plan: Plan, steps_done: int = 0, executed: int = 0) -> str:
    """What the rest of training asks of a device; empty for the compiled simulator."""
    config = plan.config
    if not config.simulator.is_external:
        return ""
    needed, each = plan.executions(steps_done), plan.update_executions
    text = (
        f"Training on {config.simulator.name} takes at most "
        f"{usage_phrase(needed, needed * config.noise.shots)}: {each:,} executions an update."
    )
    if not (budget := config.simulator.budget):
        return f"{text} There is no budget (simulator.budget)."
    if executed + needed <= budget:
        return f"{text} That is within the budget of {budget:,}."
    sure = steps_done + (budget - executed) // each * config.steps_per_update
    return f"{text} The budget of {budget:,} is sure to last until step {sure:,}."


def playing_cost(plan: Plan, episodes: int) -> str:
    """What `episodes`, over all seeds, ask of a device; empty for the compiled simulator."""
    config, steps = plan.config, plan.task.max_steps
    if not config.simulator.is_external:
        return ""
    needed = playing_executions(plan.blueprint, steps or 1) * episodes
    usage = usage_phrase(needed, needed * config.noise.shots)
    text = f"Playing on {config.simulator.name} takes at most {usage}"
    budget = f" The budget is {config.simulator.budget:,}." * bool(config.simulator.budget)
    return text + ("." if steps else " for each step of the longest episode.") + budget
