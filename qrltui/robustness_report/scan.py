"""Choosing the levels that apply to an agent, and playing them one by one."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from ..action_rules import action_rule
from ..agent import Agent
from ..agents.devices.settings import SimulatorSettings
from ..agents.noise.limits import obstacle
from ..agents.noise.settings import MIXING, PHOTONIC_CHANNELS, QUBIT_CHANNELS, NoiseSettings
from ..agents.settings import TRUE_NORM
from ..conditions import EXACT
from ..config import Choices
from ..drawing.phrases import noise_phrase, noise_title
from ..envs.errors import InputError
from ..plan import Plan, check_machine
from ..store.run import Checkpoint, Run
from ..store.status import divergence_phrase
from .options import AT_SHOTS, USUAL_LEVELS, Options
from .reading import make_point, read
from .results import Robustness, Scan

if TYPE_CHECKING:
    from ..playing import Playing

# A density matrix on more amplitudes than this takes minutes, so it must be asked for.
_QUICK_AMPLITUDES = 130


def scan(
    run: Run,
    options: Options,
    checkpoint: Checkpoint = "latest",
    engine: str | None = None,
    device: str | None = None,
) -> Iterator[Robustness]:
    """The one report, at first with nothing measured and then after each point."""

    check_agent(run)
    agent, own = Agent(run, checkpoint, engine, device, conditions=EXACT), run.config.noise
    exact_plan, cutoff = agent.plan, agent.plan.config.circuit.cutoff
    levels, notes = _levels(exact_plan, options)
    # States are far quicker than density matrices, so each has a compile of its own.
    compiled = {False: _with_shots(name for name in levels if name not in MIXING)}
    if mixing := [name for name in levels if name in MIXING]:
        compiled[True] = _with_shots(mixing)
    for changes in compiled.values():
        check_machine(agent.changed_plan(changes))
    notes += [agent.fallback] * bool(agent.fallback)
    if agent.diverged:
        notes.append(f"{divergence_phrase(agent.diverged)}; the last finite weights play here.")
    found = Robustness(
        name=run.name,
        checkpoint=checkpoint,
        actions=action_rule(exact_plan.blueprint, options.sample),
        episodes=options.episodes,
        seeds=agent.seeds,
        at_shots=(own.shots or AT_SHOTS) if options.at_shots is None else options.at_shots,
        scans={name: Scan() for name in levels},
        notes=[f"It trained with {noise_phrase(own)}."] * bool(own.given) + notes,
        total=1 + sum(map(len, levels.values())),
    )
    yield found

    @cache
    def scoring(is_mixed: bool) -> "Playing":
        return agent.player(compiled[is_mixed], cutoff, np.arange(len(agent.seeds)))

    @cache
    def play(noise: NoiseSettings) -> tuple[np.ndarray, float | None]:
        returns, norm = scoring(noise.is_mixed).returns(noise, options.episodes, options.sample)
        return returns, norm if exact_plan.blueprint.is_photonic else None

    exact, norm = play(NoiseSettings())
    found.exact, found.measured = make_point(0, exact, exact, norm), 1
    yield found
    for name, own_levels in levels.items():
        for level in own_levels:
            returns, norm = play(
                NoiseSettings.model_validate({"shots": found.at_shots, name: level})
            )
            found.scans[name].points.append(make_point(level, returns, exact, norm))
            found.measured += 1
            found.notes += _norm_notes(found, cutoff)
            read(found)
            yield found


def check_agent(run: Run) -> None:
    """Refuse one that no scan applies to. The report plays on the compiled simulator."""
    config = run.config.model_copy(update={"simulator": SimulatorSettings()})
    blueprint = Plan.of(config, run.plan.task).blueprint
    if reason := obstacle(blueprint, "shots"):
        raise InputError(f"'{run.name}' cannot be given shots or noise: {reason}.")


def _with_shots(channels: Iterable[str]) -> Choices:
    """Any level but 0 would do: these only decide what is compiled."""
    return {f"noise.{name}": USUAL_LEVELS[name][0] for name in ("shots", *channels)}


def _levels(plan: Plan, options: Options) -> tuple[dict[str, list[float]], list[str]]:
    """Each scan's, from mild to harsh; and notes on the scans that are left out."""
    blueprint, chosen, notes = plan.blueprint, {}, []
    channels = PHOTONIC_CHANNELS if blueprint.is_photonic else QUBIT_CHANNELS
    for name, usual in USUAL_LEVELS.items():
        levels, reason = options.levels.get(name, usual), obstacle(blueprint, name)
        is_asked = name in options.levels
        if not levels or not (is_asked or name == "shots" or name in channels):
            continue
        if reason and is_asked:
            raise InputError(f"{reason}. Leave it out.", name)
        if not (reason or is_asked) and name in MIXING and plan.state_size > _QUICK_AMPLITUDES:
            flag = name.replace("_", "-")
            reason = f"its density matrix is slow at this size. Give levels with --{flag}"
        if reason:
            notes.append(f"{noise_title(name).capitalize()} is left out: {reason}.")
        elif name != "shots":
            chosen[name] = sorted({0, *levels})
        elif any(levels):
            chosen[name] = sorted({*levels} - {0}, reverse=True)
    if not chosen:
        raise InputError("there is nothing left to scan. Give the levels of shots or a channel.")
    if blueprint.is_photonic:
        notes.append("The mean of homodyne shots is drawn as a Gaussian of the exact covariance.")
    if not blueprint.policy_core:
        notes.append("Only its critic has a circuit, so no noise reaches its actions.")
    return chosen, notes


def _norm_notes(found: Robustness, cutoff: int) -> list[str]:
    norms = [point.kept_norm or 1 for own in found.scans.values() for point in own.points]
    if found.measured < found.total or min(norms) >= TRUE_NORM:
        return []
    return [f"At cutoff {cutoff} some episodes kept only {min(norms):.3f} of the norm."]
