"""Choosing the simulator, shots and noise under which an agent is played."""

import shlex
from collections.abc import Callable

from ..agents.devices.checks import check_simulator, installed_devices
from ..agents.devices.settings import COMPILED, PENNYLANE, PIQUASSO
from ..conditions import conditions_phrase, playing_conditions, playing_cost
from ..config import Choices, format_value, parse_assignments, validate
from ..envs.errors import InputError
from ..plan import Plan
from .dialogs import Choice, Confirm, Menu, Prompt
from .page import Page

# PennyLane's own that run no qubit circuit of ours, or need more to be installed.
_UNFIT = ("qutrit", "gaussian", "clifford", "tensor", "null.", "reference.")


def played_plan(plan: Plan, changes: Choices) -> Plan:
    """`plan` as it is played with `changes`. Raises InputError."""
    choices = plan.config.as_choices() | playing_conditions(plan.config, changes)
    played = Plan.of(validate(choices), plan.task)
    check_simulator(played.blueprint)
    played.footprint()  # Refuses noise that this agent cannot have.
    return played


def conditions_row(plan: Plan, changes: Choices) -> list[Choice]:
    """A menu's row for them, whose value is `ask_conditions`; none for a classical agent."""
    phrase = conditions_phrase(played_plan(plan, changes).config)
    return [Choice(ask_conditions, "Conditions…", phrase)] if plan.blueprint.circuit else []


def ask_conditions(
    page: Page, plan: Plan, changes: Choices, then: Callable[[Choices], object]
) -> None:
    """First the simulator, and then its other settings."""
    devices = [
        PENNYLANE + n for n in sorted(installed_devices()) if not any(u in n for u in _UNFIT)
    ]
    names = [COMPILED, *([PIQUASSO] if plan.blueprint.is_photonic else devices)]
    current = changes.get("simulator.name", COMPILED)

    def ask_rest(name: str | None) -> None:
        def accept(text: str) -> Choices:
            try:
                chosen = parse_assignments(shlex.split(text))
            except ValueError as error:
                raise InputError(str(error)) from None
            chosen = ({} if name == COMPILED else {"simulator.name": name}) | chosen
            played_plan(plan, chosen)
            return chosen

        if name is None:
            return
        kept = {"noise.shots": played_plan(plan, changes).config.noise.shots} | {
            key: value
            for key, value in changes.items()
            if key.startswith("noise.") or (name == current and key != "simulator.name")
        }
        start = shlex.join(f"{key}={format_value(value)}" for key, value in kept.items())
        text = "Settings of noise and simulator, as KEY=VALUE. 0 shots give the exact mean."
        page.app.push_screen(Prompt(name, text, start, accept), take)

    def take(chosen: Choices | None) -> None:
        if chosen is not None:
            then(chosen)

    page.app.push_screen(Menu("Simulator", [Choice(n, n) for n in names], current), ask_rest)


def with_cost_agreed(page: Page, cost: str, then: Callable[[], object]) -> None:
    """Where there is a `cost`, ask first."""

    def answered(agrees: bool | None) -> None:
        if agrees:
            with page.reporting():
                then()

    if cost:
        page.app.push_screen(Confirm("Use this simulator?", cost), answered)
    else:
        answered(True)


def cost_of(plan: Plan, changes: Choices, episodes: int) -> str:
    return playing_cost(played_plan(plan, changes), episodes)
