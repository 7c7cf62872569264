import numpy as np
import pytest

from qrltui.drawing.curves import Curves, Framing
from qrltui.store.logs import EPISODE_COLUMNS, LogWriter
from qrltui.store.run import Run


@pytest.fixture
def run(tmp_path):
    return Run(tmp_path, "run")


def rows(returns, first=0):
    """`returns` is (episodes, seeds)."""
    episode, seed = np.indices(np.shape(returns)).reshape(2, -1)
    episode += first
    columns = seed, episode, 10 * episode, np.ravel(returns).astype(float), seed, episode / 2
    return dict(zip(EPISODE_COLUMNS, columns, strict=True))


def test_the_curve_is_the_moving_mean_with_the_seeds_extremes(run):
    returns = np.random.default_rng(0).normal(size=(1000, 3))
    log, curves = LogWriter(run.episodes_path, EPISODE_COLUMNS), Curves.of_returns(run)
    for first in (0, 500):
        log.append(rows(returns[first : first + 500], first))
        assert curves.refresh()
    series = curves.series("return", Framing("episode", 50))
    means = np.array([returns[max(0, at - 49) : at + 1].mean(0) for at in series.x.astype(int)])
    assert series.x[[0, -1]].tolist() == [0, 999]
    assert np.allclose(
        [series.y, series.low, series.high], [f(means, 1) for f in (np.mean, np.min, np.max)]
    )
    assert curves.series("return", Framing("step", 50, 0.5)).x[[0, -1]].tolist() == [4995, 9990]


def test_old_lines_are_not_read_again(run):
    log, curves = LogWriter(run.episodes_path, EPISODE_COLUMNS), Curves.of_returns(run)
    log.append(rows(np.ones((100, 1))))
    curves.refresh()
    with run.episodes_path.open("r+b") as file:
        file.seek(60)
        file.write(b"unreadable")
    assert not curves.refresh()
    log.append(rows([[7]], first=100))
    assert curves.refresh()
    assert curves.series("return", Framing(window=1)).y.tolist() == [1] * 100 + [7]


def test_after_a_resume_each_step_appears_once_with_its_new_value(run):
    log, curves = LogWriter(run.episodes_path, EPISODE_COLUMNS), Curves.of_returns(run)
    log.append(rows([[1], [2]]))
    saved = log.sync()
    log.append(rows([[-1], [-1]], first=2))
    curves.refresh()
    LogWriter(run.episodes_path, EPISODE_COLUMNS, saved).append(rows([[3], [4], [5]], first=2))
    curves.refresh()
    series = curves.series("return", Framing(window=1))
    assert (series.x.tolist(), series.y.tolist()) == ([0, 10, 20, 30, 40], [1, 2, 3, 4, 5])


def test_a_seed_that_diverges_is_not_hidden_by_the_others(run):
    LogWriter(run.episodes_path, EPISODE_COLUMNS).append(rows([[1, 1], [1, np.nan], [1, 3]]))
    curves = Curves.of_returns(run)
    curves.refresh()
    series = curves.series("return", Framing(window=1))
    assert series.has_gaps and series.y[-1] == 2
