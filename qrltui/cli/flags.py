"""The flags that describe an agent, shared by every command that makes one."""

from collections.abc import Iterable
from typing import Annotated, Any

import typer

from ..config import SETTINGS, Choices, parse_assignments, parse_value
from ..sources import FLAGS, combine
from .completion import preset_names


def _flag(key: str, metavar: str) -> Any:
    known = SETTINGS[key]
    return typer.Option(FLAGS[key], metavar="|".join(known.options) or metavar, help=known.help)


Source = Annotated[
    str | None,
    typer.Argument(
        metavar="[PRESET | FILE.toml]",
        help="Where to start; see `qrltui presets`.",
        autocompletion=preset_names,
    ),
]
Env = Annotated[str | None, _flag("env.id", "ID")]
Learner = Annotated[str | None, _flag("learner.type", "")]
Backend = Annotated[str | None, _flag("circuit.backend", "")]
Ae = Annotated[str | None, _flag("autoencoder.type", "")]
Latent = Annotated[str | None, _flag("autoencoder.latent", "N")]
Layers = Annotated[str | None, _flag("circuit.layers", "N")]
Memory = Annotated[str | None, _flag("memory.type", "")]
Search = Annotated[str | None, _flag("search.type", "")]
CAe = Annotated[str | None, _flag("autoencoder.c_ae", "X")]
Simulator = Annotated[str | None, _flag("simulator.name", "NAME")]
Shots = Annotated[str | None, _flag("noise.shots", "N")]
Seeds = Annotated[str | None, _flag("run.seeds", "N")]
Seed = Annotated[str | None, _flag("run.seed", "FIRST")]
Steps = Annotated[str | None, _flag("run.steps", "PER_SEED")]
Engine = Annotated[str | None, _flag("run.engine", "")]
Device = Annotated[str | None, _flag("run.device", "")]
Set = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Any setting; see `qrltui settings`."),
]
Name = Annotated[str | None, typer.Option(help="The name of the run, and so of its folder.")]
Detach = Annotated[bool, typer.Option("--detach", help="Train in the background.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show the plan, and train nothing.")]


def flag_choices(context: typer.Context, keys: Iterable[str] = FLAGS) -> Choices:
    """The choices of the command's flags, and then of its `--set`."""
    given = {key: context.params.get(FLAGS[key][2:].replace("-", "_")) for key in keys}
    flags = {key: parse_value(key, text) for key, text in given.items() if text is not None}
    return flags | parse_assignments(list(context.params.get("assignments") or []))


def chosen_conditions(context: typer.Context) -> Choices:
    """Those of --simulator, --shots and --set."""
    return flag_choices(context, ("simulator.name", "noise.shots"))


def chosen(context: typer.Context) -> Choices:
    """The choices of the command's source, then its flags, then its `--set`."""
    return combine(context.params["source"], flag_choices(context))
