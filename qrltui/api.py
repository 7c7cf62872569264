"""The Python interface. Some of its verbs lie beside their features."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from . import control
from .agent import Agent
from .agents.startup import choose_engine, loaded_engine
from .comparing import compare as compare
from .conditions import check_conditions
from .config import SETTINGS, Choices, Config, flatten
from .diagnosis import scan
from .diagnosis.options import Options
from .diagnosis.results import Diagnosis
from .diagnosis.subject import changes_agent, named_run, of_config, of_run
from .envs.errors import InputError, TrainingError, did_you_mean
from .envs.trust import accept, require
from .exporting.api import export as export
from .managing import delete as delete
from .managing import list_runs as list_runs
from .managing import rename as rename
from .managing import stop as stop
from .managing import wait as wait
from .named_code import device_code, played_code
from .plan import Plan, make_plan
from .pretraining_plan import pretraining_plan
from .robustness_report.api import robustness as robustness
from .sources import FLAGS, apply_overrides, combine, presets
from .store.autoencoders import check_new_file
from .store.files import typed_path
from .store.job import Job
from .store.run import Checkpoint, Run
from .store.runs import Runs
from .sweeps.api import sweep as sweep
from .trusting import trust as trust
from .trusting import typed_code
from .verification import verify as verify
from .worker.jobs import work

_KEYWORDS = {flag[2:].replace("-", "_"): key for key, flag in FLAGS.items()}
_ENV_KEYS = {key for key in SETTINGS if key.startswith("env.")} - {"env.kwargs"}

Source = str | Path | Run | Config | Mapping[str, Any] | None


def train(
    preset_or_config: Source = None,
    *,
    name: str | Path | None = None,
    runs_dir: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    detach: bool = False,
    **flags: Any,
) -> Run:
    """Train an agent, in this process unless `detach`, and return its run.

    `flags` are those of `qrltui train`: env, learner, backend, ae, latent, layers, memory,
    search, c_ae, simulator, shots, seeds, seed, steps, engine, device. `settings` is its `--set`,
    by dotted key or nested.

    Raises InputError before anything is written, and TrainingError if training fails. Ctrl+C saves
    the run before it raises KeyboardInterrupt.
    """
    choices = _choices(preset_or_config, _overrides("train", flags, settings))
    if not detach and (loaded := loaded_engine()):
        choices.setdefault("run.engine", loaded)
    plan = make_plan(choices)
    if not detach:
        _check_engine(plan.config, "Use that, or detach=True.")
    require(device_code(choices))
    job = control.new_job(Runs(runs_dir), plan, None if name is None else str(name))
    return _see_through(job, detach)


def dry_run(
    preset_or_config: Source = None, *, settings: Mapping[str, Any] | None = None, **flags: Any
) -> dict[str, Any]:
    """What `train` would train, as `qrltui train --dry-run --json` has it. No engine is loaded."""
    return make_plan(_choices(preset_or_config, _overrides("dry_run", flags, settings))).summary()


def list_presets() -> dict[str, str]:
    """Each preset's name, and what it is."""
    return {name: preset.description for name, preset in presets().items()}


def pretrain(
    preset_or_config: Source = None,
    out: str | Path | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    **flags: Any,
) -> dict[str, Any]:
    """Pretrain an autoencoder for each seed into the new file `out`, as `qrltui pretrain` does.

    Returns the file's "path", and in "seeds" the held-out losses before and after.
    """
    choices = _choices(preset_or_config, _overrides("pretrain", flags, settings))
    if loaded := loaded_engine():
        choices.setdefault("run.engine", loaded)
    plan = pretraining_plan(choices)
    _check_engine(plan.config)
    path = typed_path(out or control.autoencoder_file(plan))
    check_new_file(path, "out")
    choose_engine(plan.config.run.engine)
    from .pretrained import pretrain_to_file

    return {"path": str(path.absolute()), "seeds": pretrain_to_file(plan, path, lambda _: None)}


def resume(
    run: str | Path | Run,
    *,
    steps: int | None = None,
    settings: Mapping[str, Any] | None = None,
    runs_dir: str | Path | None = None,
    detach: bool = False,
) -> Run:
    """Go on from the run's latest checkpoint, up to a total of `steps` if that is given.

    `settings` may change those of the sections noise and simulator, such as simulator.budget.
    """
    changes = flatten(settings or {})
    check_conditions(changes)
    changes |= {} if steps is None else {"run.steps": steps}
    if not detach and (loaded := loaded_engine()):
        changes["run.engine"] = loaded

    def approve(plan: Plan) -> None:
        accept(typed_code(changes, plan.config.simulator.name))
        require(device_code(plan.config.as_choices()))

    return _see_through(control.resumed_job(Runs(runs_dir).find(run), changes, approve), detach)


def load(
    run: str | Path | Run,
    checkpoint: Checkpoint = "latest",
    *,
    runs_dir: str | Path | None = None,
    engine: str | None = None,
    device: str | None = None,
    cutoff: int | None = None,
    simulator: str | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Agent:
    """The agent of a run, given by name, path or as a Run.

    `settings` may change those of the sections noise and simulator.
    """
    changes = flatten(settings or {}) | ({"simulator.name": simulator} if simulator else {})
    agent = Agent(Runs(runs_dir).find(run), checkpoint, engine, device, cutoff, changes)
    accept(typed_code(changes))
    # Now, and not at the first prediction.
    require(played_code(agent.plan.config.as_choices()))
    return agent


def diagnose(
    run_or_config: Source = None,
    *,
    draws: int | None = None,
    widths: Sequence[int] | None = None,
    depths: Sequence[int] | None = None,
    states: int = Options.states,
    actions: int | None = None,
    two_design: bool = False,
    floor: bool = False,
    runs_dir: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    **flags: Any,
) -> Diagnosis:
    """Measure the gradients of a run's or a config's circuit, as `qrltui diagnose` does.

    `flags` and `settings` are as for `train`. The result prints as the command's report, and its
    `model_dump()` is the command's JSON.
    """
    options = Options(draws, widths, depths, states, actions, two_design, floor)
    overrides = _overrides("diagnose", flags, settings)
    if loaded := loaded_engine():
        overrides.setdefault("run.engine", loaded)
    source, name = run_or_config, "config"
    if isinstance(source, str | Path):
        source, name = named_run(source, Runs(runs_dir), overrides) or source, str(source)
    if isinstance(source, Run) and not changes_agent(overrides):
        subject = of_run(source, overrides)
    else:
        subject = of_config(name, _choices(source, overrides))
    _check_engine(subject.plan.config)
    *_, found = scan.diagnose(subject, options)
    return found


def _overrides(verb: str, flags: dict[str, Any], settings: Mapping[str, Any] | None) -> Choices:
    for keyword in flags.keys() - _KEYWORDS.keys():
        hint = did_you_mean(keyword, _KEYWORDS) or " Other settings go in settings={...}."
        raise InputError(f"{verb}() has no keyword '{keyword}'.{hint}")
    overrides = {_KEYWORDS[keyword]: value for keyword, value in flags.items() if value is not None}
    return {
        key: value.item() if isinstance(value, np.generic) else value
        for key, value in (overrides | flatten(settings or {})).items()
    }


def _choices(given: Source, overrides: Choices) -> Choices:
    """The code that the caller's own values name is trusted. That of a file or a run is checked."""
    source = given.path if isinstance(given, Run) else given
    if isinstance(source, Config):
        source = source.model_dump(mode="json", exclude_unset=True)
    if isinstance(source, Mapping):
        choices = apply_overrides(own := flatten(source), overrides)
        # Nobody writes out every setting: that is a run's `config`, passed on.
        typed = overrides if own.keys() >= _ENV_KEYS else choices
    else:
        choices, typed = combine(source, overrides), overrides
    accept(typed_code(typed, str(choices.get("simulator.name", ""))))
    require(played_code(choices))
    return choices


def _check_engine(config: Config, remedy: str = "Use that.") -> None:
    if (loaded := loaded_engine()) not in (None, config.run.engine):
        raise InputError(f"this process has loaded Keras on {loaded}. {remedy}", "run.engine")


def _see_through(job: Job, detach: bool) -> Run:
    if detach:
        control.detach(job)
    elif work([job]):
        raise KeyboardInterrupt
    elif (status := job.run.status).state == "failed":
        raise TrainingError(f"'{job.run.name}' failed. {status.message}")
    return job.run
