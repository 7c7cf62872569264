"""pretrain: fit an autoencoder by itself, and save it for runs to start from."""

import shlex
from pathlib import Path
from typing import Annotated

import typer
from rich.progress import Progress

from ..agents.startup import choose_engine, claim_one_device
from ..control import autoencoder_file
from ..named_code import played_code
from ..pretraining_plan import pretraining_plan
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
    choices = flags.chosen(context) | ({"pretrain.schedule": schedule} if schedule else {})
    confirm_code(played_code(choices))
    plan = pretraining_plan(choices)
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
