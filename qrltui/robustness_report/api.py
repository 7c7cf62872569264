"""`qrltui.robustness`."""

from collections.abc import Sequence
from pathlib import Path

from ..store.run import Checkpoint, Run
from ..store.runs import Runs
from .options import EPISODES, Options
from .results import Robustness
from .scan import scan


def robustness(
    run: str | Path | Run,
    *,
    episodes: int = EPISODES,
    shots: Sequence[int] | None = None,
    depolarizing: Sequence[float] | None = None,
    damping: Sequence[float] | None = None,
    readout: Sequence[float] | None = None,
    photon_loss: Sequence[float] | None = None,
    at_shots: int | None = None,
    sample: bool = False,
    checkpoint: Checkpoint = "latest",
    engine: str | None = None,
    device: str | None = None,
    runs_dir: str | Path | None = None,
) -> Robustness:
    """Play a run's agents at each level of shots and of each channel, as `qrltui robustness` does.

    None is the usual levels, and an empty list leaves that scan out.
    """
    given = {
        "shots": shots,
        "depolarizing": depolarizing,
        "damping": damping,
        "readout": readout,
        "photon_loss": photon_loss,
    }
    levels = {name: tuple(own) for name, own in given.items() if own is not None}
    options = Options(episodes, levels, at_shots, sample)
    found = Runs(runs_dir).find(run)
    return list(scan(found, options, checkpoint, engine, device))[-1]
