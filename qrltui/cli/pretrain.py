"""pretrain: fit an autoencoder by itself, and save it for runs to start from."""

import shlex
from pathlib import Path
from typing import Annotated

import typer
from rich.progress import Progress

from ..agents.startup import choose_engine, claim_one_device
from ..config import Choices
from ..control import autoencoder_file
from ..envs.errors import InputError
from ..named_code import played_code
from ..plan import Plan, make_plan
from ..store.autoencoders import KEY, check_new_file
from ..store.files import typed_path
from . import flags
from .common import Json, err, plain_table, print_json, print_table, say
from .consent import confirm_code


def pretrain(
    context: typer.Context,
    source: flags.Source = None,
    env: flags.Env = None,
    ae: flags.Ae = None,
    latent: flags.Latent = None,
    seeds: flags.Seeds = None,
    seed: flags.Seed = None,
    schedule: Annotated[str | None, typer.Option(metavar="fast|paper")] = None,
    assignments: flags.Set = None,
    out: Annotated[
        Path | None, typer.Option(help="The .npz file to write. Default: named after the agent.")
    ] = None,
    engine: flags.Engine = None,
    device: flags.Device = None,
    json: Json = False,
) -> None:
    """Pretrain an autoencoder on a random policy's observations, one for each seed."""
    plan = _plan(({"pretrain.schedule": schedule} if schedule else {}), flags.chosen(context))
    path = typed_path(out or autoencoder_file(plan))
    check_new_file(path, "--out")
    claim_one_device(plan.config.run.device)
    choose_engine(plan.config.run.engine)
    from ..pretrained import pretrain_to_file

    with Progress(console=err, transient=True, disable=not err.is_terminal) as bar:
        task = bar.add_task("Pretraining", total=1)
        rows = pretrain_to_file(plan, path, lambda share: bar.update(task, completed=share))
    if json:
        print_json({"path": str(path.absolute()), "seeds": rows})
        return
    headers = ("seed", "held-out loss before", "after")
    table = plain_table(*headers, numeric=headers)
    for row in rows:
        table.add_row(str(row["seed"]), f"{row['first_loss']:.3g}", f"{row['loss']:.3g}")
    print_table(table)
    option = shlex.quote(f"{KEY}={path}")
    say(f"Saved {path}.\nTo start a run from it: --set {option}")
    say("To freeze it as well:   --set autoencoder.mode=frozen")


def _plan(schedule: Choices, choices: Choices) -> Plan:
    if choices.get("autoencoder.type") == "none":
        raise InputError("there is no autoencoder to pretrain. Choose a type.", "autoencoder.type")
    confirm_code(played_code(choices))
    return make_plan(choices | schedule | {"autoencoder.mode": "hot", KEY: ""})
