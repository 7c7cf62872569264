import math

import numpy as np
import pytest
from scipy import stats

from qrltui.analysis import statistics


@pytest.mark.parametrize("seeds", [6, 8, 30])
def test_intervals_cover_a_known_mean_at_about_the_stated_rate(seeds):
    samples = np.random.default_rng(seeds).normal(3, 2, (2000, seeds))
    intervals = [statistics.bootstrap(sample).interval for sample in samples]
    covered = np.mean([low <= 3 <= high for low, high in intervals])
    assert covered == pytest.approx(statistics.CONFIDENCE, abs=0.03)


def test_a_large_sample_gives_the_textbook_interval():
    sample = np.random.default_rng(0).normal(0, 1, 300)
    expected = stats.t.interval(0.95, 299, sample.mean(), stats.sem(sample))
    assert statistics.bootstrap(sample).interval == pytest.approx(expected, abs=0.01)


def test_curves_are_resampled_seed_by_seed():
    curves = np.random.default_rng(1).normal(size=(8, 50))
    whole = statistics.bootstrap_curves(curves, statistics.mean)
    assert whole.interval == pytest.approx(statistics.bootstrap(curves.mean(axis=1)).interval)
    band = statistics.mean_band(curves)
    assert tuple(band[:, 7]) == pytest.approx(statistics.bootstrap(curves[:, 7]).interval)


@pytest.mark.parametrize("seeds", range(1, 10))
def test_the_interquartile_mean_is_scipys_trimmed_mean(seeds):
    values = np.random.default_rng(seeds).exponential(size=seeds)
    assert statistics.interquartile_mean(values) == pytest.approx(stats.trim_mean(values, 0.25))


def test_one_seed_has_no_interval():
    assert statistics.bootstrap([4.0]) == statistics.Estimate(4.0, None)


def test_never_stays_never():
    estimate = statistics.bootstrap([100, 200, 300, math.inf, math.inf], statistics.median)
    assert (estimate.value, estimate.interval) == (300, (100, math.inf))


def test_the_probability_of_beating_is_the_mann_whitney_share():
    first, second = [1, 4, 4, 7, 9, 3], [4, 2, 8, 0, 3]
    estimate = statistics.probability_of_beating(first, second)
    assert estimate.value == pytest.approx(stats.mannwhitneyu(first, second).statistic / 30)
    assert 0 <= estimate.interval[0] < 0.5 < estimate.value < estimate.interval[1] <= 1


def test_equal_runs_leave_the_probability_open():
    values = range(8)
    low, high = statistics.probability_of_beating(values, values).interval
    assert low < 0.3 and high > 0.7
