"""The flags for Ray, and following its driver. Shared by `sweep` and `reproduce`."""

import sys
import time
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..cluster.options import Executor, Tuning, cluster_question, flag_of
from ..envs.errors import InputError
from .common import INTERRUPTED, err, out, say
from .progress import showing_progress

if TYPE_CHECKING:
    from ..cluster.launch import Launched
    from ..sweeps.sweep import Sweep

_POLL_SECONDS = 0.25


def _flag(option: str, metavar: str) -> Any:
    field = (Executor.model_fields | Tuning.model_fields)[option]
    return typer.Option(flag_of(option), metavar=metavar, help=field.description)


Kind = Annotated[str | None, _flag("executor", "local|ray")]
Address = Annotated[str | None, _flag("address", "HOST:PORT")]
Cpus = Annotated[int | None, _flag("cpus_per_trial", "N")]
Gpus = Annotated[float | None, _flag("gpus_per_trial", "X")]
Variants = Annotated[int | None, _flag("variants_per_trial", "N")]
Sampler = Annotated[str | None, _flag("sampler", "random|optuna")]
AtOnce = Annotated[int | None, _flag("at_once", "N")]
EarlyStop = Annotated[str | None, _flag("early_stop", "none|asha")]
Grace = Annotated[int | None, _flag("grace", "PERCENT")]
Reduction = Annotated[int | None, _flag("reduction", "N")]


def warn(reason: str) -> None:
    say(reason, "yellow", err)


def announce(where: Executor, is_typed: bool) -> None:
    """An address that was not typed comes from a file, which may be someone else's."""
    if where.address and not is_typed:
        if not (sys.stdin and sys.stdin.isatty()):
            reason = f"the file names {where.place}. To join it, add --address {where.address}."
            raise InputError(reason)
        typer.confirm(cluster_question(where), abort=True, err=True)
    say(f"{where.opening}.", console=err)


def follow_sweep(driver: "Launched", sweep: "Sweep", quiet: bool) -> None:
    """Show training as if it were here, where Ctrl+C stops it."""
    try:
        while driver.is_alive:
            sweep = sweep.refreshed()
            busy = runs = sweep.started
            # The display begins anew when Optuna has added variants.
            with showing_progress(err if quiet else out, runs) as watch:
                is_current = True
                while is_current:
                    time.sleep(_POLL_SECONDS)
                    is_current = driver.is_alive and not (
                        sweep.record.tuning.proposes and sweep.refreshed().started != runs
                    )
                    watched, busy = busy, [run for run in busy if run.is_busy]
                    for run in watched:
                        watch(run, run.status)
    except KeyboardInterrupt:
        driver.stop()
        say("Saved. Repeat the command to go on.", console=err)
        raise typer.Exit(INTERRUPTED) from None
    driver.wait()
