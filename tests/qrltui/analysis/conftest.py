import numpy as np
import pytest

from qrltui.plan import make_plan
from qrltui.store.logs import EPISODE_COLUMNS, LogWriter
from qrltui.store.runs import Runs


@pytest.fixture
def runs(tmp_path):
    return Runs(tmp_path / "runs")


@pytest.fixture
def logged_run(runs):
    """Makes a finished run from each seed's returns. Every episode takes 10 steps."""

    def make(name, returns, choices=None):
        with runs.creating(name, make_plan({"run.seeds": len(returns)} | (choices or {}))) as draft:
            rows = [
                (seed, episode, 10 * (episode + 1), value, 10, 0)
                for seed, own in enumerate(returns)
                for episode, value in enumerate(own)
            ]
            columns = np.array(sorted(rows, key=lambda row: row[2]), float).reshape(-1, 6).T
            writer = LogWriter(draft.episodes_path, EPISODE_COLUMNS)
            writer.append(dict(zip(EPISODE_COLUMNS, columns, strict=True)))
            draft.write_status(draft.stored_status().model_copy(update={"state": "finished"}))
        return runs.find(name)

    return make
