"""What is diagnosed: the circuit of a config, or of a run together with its trained weights."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..agent import Agent
from ..agents.blueprint import Blueprint
from ..agents.core import Core
from ..config import Choices, validate
from ..envs.errors import InputError, did_you_mean
from ..plan import Plan, check_machine
from ..sources import presets
from ..store.files import load_arrays, typed_path, under
from ..store.recordings import load_views
from ..store.run import Run
from ..store.runs import Runs

# These say how to measure, and leave the agent as it is.
_OF_THE_MEASUREMENT = {"run.seed", "run.engine", "run.device", "run.precision", "run.memory_gb"}


class Trained(NamedTuple):
    named: dict[str, np.ndarray]  # each (seeds, *shape)
    latents: np.ndarray | None  # (seeds, n, latent): what each seed's encoder last made


@dataclass(frozen=True)
class Subject:
    name: str
    plan: Plan
    origin: str = "the config"
    trained: Trained | None = None

    def __post_init__(self) -> None:
        if not core_of(self.plan.blueprint).circuit.num_weights:
            raise InputError("the circuit has no angle to train. Add one.", "circuit.gates")

    @property
    def device(self) -> str:
        """A GPU only on request: compiling takes most of the time, and is cached only for CPUs."""
        return "gpu" if self.plan.config.run.device == "gpu" else "cpu"


def core_of(blueprint: Blueprint) -> Core:
    if core := blueprint.policy_core or blueprint.critic_core:
        return core
    reason = "a classical agent has no circuit to diagnose. Use --backend qubit or qumode."
    raise InputError(reason, "circuit.backend")


def named_run(reference: str | Path | None, runs: Runs, overrides: Choices) -> Run | None:
    """The run that `reference` names; None if it is a preset or a file.

    Runs are often named like presets. The run wins, unless `overrides` change the agent.
    """
    if not reference or (reference in presets() and changes_agent(overrides)):
        return None
    try:
        return runs.find(reference)
    except InputError:
        if reference in presets() or typed_path(reference).suffix == ".toml":
            return None
        if runs.group(reference):
            raise
    hint = did_you_mean(str(reference), [*(run.name for run in runs), *presets()])
    lists = "`qrltui list` and `qrltui presets` show the names."
    raise InputError(f"there is no run, preset or TOML file '{reference}'.{hint} {lists}")


def changes_agent(overrides: Choices) -> bool:
    return bool(overrides.keys() - _OF_THE_MEASUREMENT)


def of_run(run: Run, overrides: Choices) -> Subject:
    """Everything comes from the run's folder, so its environment is never made."""
    plan, path = run.plan, run.checkpoint_path()
    core_of(plan.blueprint)
    trained, origin = None, "a run with no checkpoint yet"
    if path.exists():
        plan, saved = Agent(run, engine=overrides.get("run.engine")).plan, load_arrays(path)
        trained = Trained(under("weights", saved), _recorded_latents(run))
        origin = f"a run at step {saved['step'].max():,}"
    plan = Plan.of(validate(plan.config.as_choices() | overrides), plan.task)
    check_machine(plan)
    return Subject(run.name, plan, origin, trained)


def _recorded_latents(run: Run) -> np.ndarray | None:
    latents = load_views(run.views_path).latents if run.views_path.exists() else None
    return latents if latents is not None and np.isfinite(latents).all() else None
