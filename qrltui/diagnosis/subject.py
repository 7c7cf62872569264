"""What is diagnosed: the circuit of a config, or of a run together with its trained weights."""

from dataclasses import dataclass
from pathlib import Path

from ..agent import Agent
from ..agents.core import Core
from ..config import Choices, validate
from ..envs.errors import InputError, did_you_mean
from ..plan import Plan, check_machine, make_plan
from ..sources import presets
from ..store.checkpoints import load_checkpoint
from ..store.files import typed_path, under
from ..store.run import Run
from ..store.runs import Runs
from ..store.searches import Search
from .stand_in import StandIn, require_circuit, stand_in
from .trained import Trained, trained_weights, winner_weights
from .variants import core_of

# These say how to measure, and leave the agent as it is.
_OF_THE_MEASUREMENT = {"run.seed", "run.engine", "run.device", "run.precision", "run.memory_gb"}


@dataclass(frozen=True)
class Subject:
    name: str
    plan: Plan
    stand_in: StandIn
    origin: str = "the config"
    trained: Trained | None = None

    def __post_init__(self) -> None:
        if not self.core.circuit.num_weights:
            raise InputError("the circuit has no angle to train. Add one.", "circuit.gates")

    @property
    def core(self) -> Core:
        return core_of(self.stand_in.blueprint)

    @property
    def device(self) -> str:
        """A GPU only on request: compiling takes most of the time, and is cached only for CPUs."""
        return "gpu" if self.plan.config.run.device == "gpu" else "cpu"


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


def of_config(name: str, choices: Choices) -> Subject:
    plan = make_plan(choices)
    return Subject(name, plan, stand_in(plan.blueprint))


def of_run(run: Run, overrides: Choices) -> Subject:
    """Everything comes from the run's folder, so its environment is never made."""
    plan, has_weights = run.plan, run.checkpoint_path().exists()
    require_circuit(plan.blueprint)
    if has_weights:
        plan = Agent(run, engine=overrides.get("run.engine")).plan
    plan = Plan.of(validate(plan.config.as_choices() | overrides), plan.task)
    check_machine(plan)
    agent = plan.blueprint
    if not has_weights:
        return Subject(run.name, plan, stand_in(agent), "a run with no checkpoint yet")
    saved = load_checkpoint(run).arrays
    named, step, winner = under("weights", saved), saved["step"].max(), None
    if agent.structure:
        search = Search.load(run) if run.search_path.exists() else None
        if not (search and search.has_ended and step >= search.plan.config.search_total):
            return Subject(run.name, plan, stand_in(agent), "a run that is still searching")
        winner = search.layout(0)
        named = winner_weights(agent, winner, named)
    plain = stand_in(agent, winner)
    trained = trained_weights(run, agent, core_of(plain.blueprint), named)
    return Subject(run.name, plan, plain, f"a run at step {step:,}", trained)
