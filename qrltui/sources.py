"""Where choices come from: a preset or a file, then flags, then `--set`."""

import os
import shlex
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from .config import (
    SETTINGS,
    Choices,
    deciding,
    format_value,
    learner_defaults,
    learner_of,
    read_toml,
    validate,
)
from .envs import BUILDER, DRONES, OFFLOADING
from .envs.catalogue import TEAMS
from .envs.errors import InputError, did_you_mean
from .envs.layout import is_grid
from .envs.making import plain_id
from .envs.minigrid import is_minigrid
from .envs.target import names_a_file
from .store.autoencoders import is_shape_setting
from .store.files import typed_path

PRESET_FOLDER = Path(__file__).parent / "presets"

FLAGS = {
    "env.id": "--env",
    "learner.type": "--learner",
    "circuit.backend": "--backend",
    "autoencoder.type": "--ae",
    "autoencoder.latent": "--latent",
    "circuit.layers": "--layers",
    "memory.type": "--memory",
    "search.type": "--search",
    "autoencoder.c_ae": "--c-ae",
    "simulator.name": "--simulator",
    "noise.shots": "--shots",
    "run.seeds": "--seeds",
    "run.seed": "--seed",
    "run.steps": "--steps",
    "run.engine": "--engine",
    "run.device": "--device",
}
# The presets <family>-<backend> are tuned for these environments.
_FAMILIES = {"CartPole-v1": "cartpole", "qrltui/Maze-v0": "maze"}
# The usual agent has a qubit for each action, which these environments have too many of.
_BASES = {BUILDER: "bell-builder", OFFLOADING: "offloading-multiagent", DRONES: "drones-multiagent"}
_SPECIFIC_TO_ENV = (
    "env.",
    "autoencoder.latent",
    "autoencoder.parts.",
    "circuit.hidden",
    "circuit.filters",
    "circuit.readouts",
    "learner.reward_scale",
    "learner.advantage_floor",
)
_LENGTHS = ("run.steps", "run.episodes", "search.steps")
_SPECIFIC_TO_LEARNER = ("learner.", "critic.", "dqn.", "evolution.", *_LENGTHS)
_SPECIFIC_TO_QUBITS = ("circuit.ansatz", "circuit.encoding", "circuit.pooling", "circuit.readouts")
_SPECIFIC_TO_CIRCUITS = ("search.", "circuit.generates", "circuit.mapping")
_SPECIFIC_TO_INPUTS = (*_SPECIFIC_TO_QUBITS, "circuit.input_weights", "circuit.input_map")
_PARTS = ("memory.type", "search.type", "circuit.generates")


@dataclass(frozen=True)
class Preset:
    """Its file is read on first use, since most commands need one preset or none."""

    name: str
    path: Path

    @property
    def description(self) -> str:
        return str(self._entries["description"])

    @property
    def choices(self) -> Choices:
        return {key: value for key, value in self._entries.items() if key != "description"}

    @cached_property
    def _entries(self) -> Choices:
        return read_preset(self.path)


@cache
def presets() -> dict[str, Preset]:
    """The presets in the package, by name; those in subfolders come last."""
    paths = sorted(PRESET_FOLDER.rglob("[!_]*.toml"), key=lambda path: (len(path.parts), path))
    names = (path.relative_to(PRESET_FOLDER).with_suffix("").as_posix() for path in paths)
    return {name: Preset(name, path) for name, path in zip(names, paths, strict=True)}


def read_preset(path: Path) -> Choices:
    """A preset may name the neighbour that it `extends`. Files named _* are only for that."""
    choices = read_toml(path)
    base = choices.pop("extends", None)
    return read_preset(path.with_stem(base)) | choices if base else choices


def load_source(source: str | Path) -> Choices:
    """The choices of a preset, a TOML file or a run's folder."""
    if isinstance(source, str) and source in presets():
        return presets()[source].choices
    path = typed_path(source)
    # Path.is_file raises if the name is too long.
    if os.path.isfile(path / "config.toml"):  # noqa: PTH113
        path /= "config.toml"
    if not os.path.isfile(path) and path.suffix.lower() != ".toml":  # noqa: PTH113
        # A bare task, such as "cartpole", most likely means its qubit agent.
        likely = {f"{source}-qubit"} & presets().keys() or presets()
        raise InputError(
            f"there is no preset or file '{source}'.{did_you_mean(str(source), likely)} "
            "`qrltui presets` lists the presets. For a run, give its folder: runs/NAME."
        )
    choices = read_toml(path)
    choices.pop("description", None)
    if not choices:
        raise InputError(f"{path} holds no settings. `qrltui settings` lists those that it can.")
    base = choices.pop("extends", None)
    if base not in (None, *presets()):
        hint = did_you_mean(str(base), presets())
        raise InputError(f"there is no preset {base!r}.{hint}", f"{path}, extends")
    # A file's paths are relative to the file.
    own = {key: anchored(key, value, path.absolute().parent) for key, value in choices.items()}
    return combine(base, own) if base else own


def anchored(key: str, value: Any, folder: Path) -> Any:
    """The value of a setting, taken from `folder` if it is a path."""
    if not (value and isinstance(value, str)):
        return value
    is_path = key in ("env.module_folder", "autoencoder.pretrained")
    is_path |= key == "env.layout" and not is_grid(value)
    is_path |= key == "env.target" and names_a_file(value)
    return str(folder / typed_path(value)) if is_path else value


def combine(source: str | Path | None, overrides: Choices) -> Choices:
    """The choices of `source`, with `overrides` on top.

    Each built-in environment has a tuned preset for each backend. With no source, or with one of
    those presets moved to another backend or environment, the matching preset is the base.
    """
    base = load_source(source) if source else {}
    if not source or source in _tuned_presets():
        asked = base | overrides
        name = f"{_FAMILIES.get(_env_of(asked))}-{asked.get('circuit.backend', 'qubit')}"
        name = _BASES.get(_env_of(asked), name)
        base = load_source(name) if name in presets() else base
    if source in presets() and "run.steps" in overrides:
        # A preset's search suits its own length. Unset, the search takes half.
        base.pop("search.steps", None)
    if source in presets() and _needs_standardizing(base):
        # A preset that goes without it follows a paper.
        base.setdefault("env.standardize", False)
    return apply_overrides(base, overrides)


def apply_overrides(base: Choices, overrides: Choices) -> Choices:
    """`base | overrides`, less the settings of `base` that suit only what has been replaced."""
    if learner_of(base | overrides) != learner_of(base):
        kept = {k: value for k, value in base.items() if not k.startswith(_SPECIFIC_TO_LEARNER)}
        learner, own = deciding(kept | overrides), learner_defaults(overrides)
        base = {key: value for key, value in kept.items() if learner.uses(key) and key not in own}
    if overrides.get("circuit.backend") == "classical":
        # The control of a search, or of a generated policy, is the plain network.
        base = {k: value for k, value in base.items() if not k.startswith(_SPECIFIC_TO_CIRCUITS)}
    if overrides.get("circuit.backend", "qubit") != "qubit" and _env_of(base) in TEAMS:
        base = {key: value for key, value in base.items() if key != "critic.type"}
    if any(key in overrides for key in ("circuit.genome", "circuit.gates", "circuit.custom")):
        replaced = ("circuit.genome", "circuit.gates", "circuit.custom", "search.")
        base = {key: value for key, value in base.items() if not key.startswith(replaced)}
    if any(key in overrides for key in _PARTS):
        chosen = deciding(base | overrides)
        base = {key: value for key, value in base.items() if chosen.unused_by(key) not in _PARTS}
    if "learner.baseline" in overrides and overrides["learner.baseline"] != "critic":
        base = {key: value for key, value in base.items() if not key.startswith("critic.")}
    if overrides.get("circuit.generates") is True:
        base = {key: value for key, value in base.items() if key not in _SPECIFIC_TO_INPUTS}
    if overrides.get("circuit.backend") == "qumode":
        base = {key: value for key, value in base.items() if key not in _SPECIFIC_TO_QUBITS}
    if _env_of(base | overrides) != _env_of(base):
        shared = ["autoencoder.latent_activation"]
        if is_minigrid(_env_of(base)) and is_minigrid(_env_of(overrides)):
            shared.append("env.standardize")
        base = {k: v for k, v in base.items() if k in shared or not k.startswith(_SPECIFIC_TO_ENV)}
        if base.get("autoencoder.type") in ("dense", "conv", "bits"):
            del base["autoencoder.type"]
        if base.get("circuit.input_map") == "range":
            del base["circuit.input_map"]
        if validate({"learner.type": learner_of(base)}).method.is_episodic:
            base.pop("learner.rollout_steps", None)
    if overrides.get("autoencoder.pretrained"):
        # The file decides the autoencoder's shape.
        base = {key: value for key, value in base.items() if not is_shape_setting(key)}
    if overrides.get("autoencoder.type") in ("none", "bits"):
        base = {key: value for key, value in base.items() if key != "autoencoder.latent"}
    choices = base | overrides
    return {"env.standardize": True} | choices if _needs_standardizing(choices) else choices


def _needs_standardizing(choices: Choices) -> bool:
    """MiniGrid's views differ too little for a gradient. A pretrained file has its own scaling."""
    if not is_minigrid(_env_of(choices)) or choices.get("autoencoder.pretrained"):
        return False
    return validate({"learner.type": learner_of(choices)}).method.has_gradient


def _tuned_presets() -> list[str]:
    backends = SETTINGS["circuit.backend"].options
    return [f"{family}-{backend}" for family in _FAMILIES.values() for backend in backends]


def _env_of(choices: Choices) -> str:
    return plain_id(str(choices.get("env.id", SETTINGS["env.id"].default)))


def command_line(source: str | None, overrides: Choices, name: str | None = None) -> str:
    """The `qrltui train` command that trains `combine(source, overrides)`."""
    words = ["qrltui", "train", *arguments(source, overrides)]
    return shlex.join([*words, *(["--name", name] if name else [])])


def arguments(source: str | None, overrides: Choices) -> list[str]:
    """The words of a command line that stand for `combine(source, overrides)`."""
    words = [source] if source else []
    for key, value in overrides.items():
        words += [FLAGS[key], format_value(value)] if key in FLAGS else assignments({key: value})
    return words


def assignments(overrides: Choices) -> list[str]:
    """`overrides` all through --set, for a command that lacks some of the flags."""
    return [
        w for key, value in overrides.items() for w in ("--set", f"{key}={format_value(value)}")
    ]
