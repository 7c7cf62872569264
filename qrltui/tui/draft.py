"""The agent being assembled in the builder: a source, the changes to it, and their plan."""

from collections.abc import Set
from typing import Any

from .. import control, sources
from ..agents.settings import DECIDING_SETTINGS
from ..command_lines import with_runs_dir
from ..config import SETTINGS, Choices, Config, choices_toml, deciding, flatten, nest, parse_value
from ..envs import trust
from ..envs.errors import InputError
from ..named_code import played_code
from ..plan import Plan, essential_choices, make_plan
from ..store.files import typed_path
from ..store.run import Run
from ..store.runs import Runs
from ..trusting import typed_code

FIRST_PRESET = "cartpole-qubit"
NAME, KWARGS = "name", "env.kwargs"
_PHOTONIC = ("quadrature", "squeezing", "cutoff", "fixed_cutoff", "norm_weight")
_CLASSICAL = ("match", "hidden", "filters", "activation")
# A classical control is sized to match a circuit, so it has a use for every setting of one.
_IDLE_WITH_BACKEND = {"qubit": (*_PHOTONIC, *_CLASSICAL), "qumode": _CLASSICAL}


class Draft:
    """`plan` is the last one that was valid. While there is a `problem`, it is out of date."""

    def __init__(self, runs: Runs) -> None:
        self.runs = runs
        self.name = ""
        self.plan: Plan | None = None
        self.problem: InputError | None = None
        self.choices: Choices = {}
        self.learner = Config()
        """The chosen learner and parts alone, which are known even while there is a problem."""
        self.start_from(FIRST_PRESET)

    def start_from(self, source: str) -> None:
        """Start over from a preset or a file."""
        sources.load_source(source)
        self.source: str | None = source
        self.origin = source
        self.overrides: Choices = {}
        self.check()

    def start_from_run(self, run: Run) -> None:
        config = run.config
        full = config.as_choices()
        anchor = {key: full[key] for key in ("env.id", "learner.type", "circuit.backend")}
        # With no source the matching preset is the base, so the run must override all of it.
        base = sources.combine(None, anchor)
        keys = [key for key in essential_choices(config) | base if key in full]
        self.source, self.origin = None, f"run {run.name}"
        self.overrides = anchor | {key: full[key] for key in keys if base.get(key) != full[key]}
        self.check()

    def set(self, key: str, text: str) -> None:
        """Empty text goes back to the source's value, or for the name to an automatic one."""
        if key == NAME:
            self.name = text.strip()
            self.check()
            return
        kept = {k: value for k, value in self.overrides.items() if not _is_within(k, key)}
        change = flatten({key: parse_value(key, text)}) if text.strip() else {}
        self.overrides = self._still_fitting(kept, key, change) | change
        with trust.asking(trust.User(self._typed_code)):
            self.check()
        if key in DECIDING_SETTINGS:
            self.overrides = {k: v for k, v in self.overrides.items() if self.learner.uses(k)}
            self.check()

    def _typed_code(self) -> Set[trust.Code]:
        """Those of the overrides that came from a run were trusted before it was taken."""
        return typed_code(self.overrides, str(self.choices.get("simulator.name", "")))

    def _still_fitting(self, kept: Choices, key: str, change: Choices) -> Choices:
        """Changes that suited only what `change` replaces go with it, as the source's do."""
        if not change or key not in ("env.id", "autoencoder.type", "circuit.backend"):
            return kept
        before = {k: v for k, v in self.choices.items() if k in ("env.id", "learner.type")}
        idle = _IDLE_WITH_BACKEND.get(change.get("circuit.backend", ""), ())
        fitting = sources.apply_overrides(before | kept, change).keys()
        return {
            k: v for k, v in kept.items() if k in fitting and k.removeprefix("circuit.") not in idle
        }

    def check(self) -> None:
        try:
            self.choices = sources.combine(self.source, self.overrides)
            self.learner = deciding(self.choices)
            trust.require(played_code(self.choices))
            self.plan, self.problem = make_plan(self.choices), None
            self._resolved = self.plan.config.as_choices()
            if self.name:
                self.runs.check_new_name(self.name)
        except InputError as error:
            self.problem = error

    def value(self, key: str) -> Any:
        """What was chosen, or else what the setting resolves to."""
        if key == NAME:
            return self.name or (control.default_name(self.runs, self.plan) if self.plan else "")
        if key == KWARGS and key not in self.choices:
            entries = {k: value for k, value in self.choices.items() if _is_within(k, key)}
            return nest(entries).get("env", {}).get("kwargs", {})
        known = self._resolved if self.plan else Config().as_choices()
        if self.problem and key in SETTINGS and not SETTINGS[key].is_derived:
            known = {key: SETTINGS[key].default} | self.learner.method.defaults
        return self.choices.get(key, known.get(key, ""))

    def is_changed(self, key: str) -> bool:
        if key == NAME:
            return bool(self.name)
        return any(_is_within(changed, key) for changed in self.overrides)

    def command_line(self) -> str:
        line = sources.command_line(self.source, self.overrides, self.name)
        return with_runs_dir(line, self.runs)

    def as_toml(self) -> str:
        """The choices, with no path that depends on where the file is put."""
        config, choices = self.checked_plan().config, dict(self.choices)
        for key in ("env.layout", "env.target"):
            if choices.get(key):
                choices[key] = config.value(key)
        for key in ("env.module_folder", "autoencoder.pretrained"):
            if path := self._resolved[key]:
                choices[key] = str(typed_path(path).absolute())
        return choices_toml(choices)

    def checked_plan(self) -> Plan:
        self.check()
        if self.problem:
            raise self.problem
        assert self.plan
        return self.plan

    def launch(self) -> Run:
        job = control.new_job(self.runs, self.checked_plan(), self.name or None)
        control.detach(job)
        self.name = ""
        return job.run


def _is_within(key: str, outer: str) -> bool:
    return f"{key}.".startswith(f"{outer}.")
