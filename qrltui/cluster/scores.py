"""What Tune is told about a variant. It all comes from the run's logs, so a search can resume."""

import numpy as np

from ..analysis.comparison import Recipe
from ..analysis.curves import run_curves
from ..analysis.measures import SeedCurve, final_return
from ..analysis.statistics import interquartile_mean
from ..envs.errors import InputError
from ..store.run import Run

METRIC = "final_return"


def final_return_at(run: Run, percent: int = 100) -> float | None:
    """The ranking's final return, had training ended there. None if it would have had none."""
    try:
        seeds, settings, diverged = run_curves(run).seeds, run.config.run, run.status.diverged
    except InputError:
        return None
    finals, last_step = [], settings.steps * percent / 100
    for seed in seeds:
        assert seed.steps is not None
        if percent < 100 and diverged.get(seed.seed, np.inf) > last_step:
            returns = seed.returns[seed.steps <= last_step]
            seed = SeedCurve(seed.seed, returns[: -(-settings.episodes * percent // 100) or None])
        finals.append(final_return(seed, Recipe.window) if len(seed.returns) else np.nan)
    return float(interquartile_mean(np.array(finals))) if np.isfinite(finals).all() else None
