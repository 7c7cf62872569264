import numpy as np
from scipy import stats

from qrltui.agents import engine
from qrltui.agents.randomness import Draws, Phase, Stream


def draw(method, seeds, counter=0, stream=Stream.ACTION, phase=Phase.TRAINING, shape=(20_000,)):
    def function(seeds, counter):
        return getattr(Draws(seeds, counter, "float32", phase), method)(stream, shape)

    return np.asarray(engine.compiled(function)(np.uint32(seeds), np.int32([counter] * len(seeds))))


def test_distributions():
    for method, law in (("uniform", "uniform"), ("normal", "norm"), ("gumbel", "gumbel_r")):
        assert stats.kstest(draw(method, [0])[0], law).pvalue > 0.001


def test_seeds_counters_streams_and_phases_are_unrelated():
    rows = [
        *draw("uniform", [0, 1]),
        *draw("uniform", [0, 1], counter=1),
        *draw("uniform", [0], stream=Stream.RESET),
        *draw("uniform", [0], phase=Phase.PLAYING),
    ]
    rows.append(np.roll(rows[0], 1))
    assert np.abs(np.corrcoef(rows) - np.eye(len(rows))).max() < 0.03


def test_a_seed_draws_the_same_alone_and_in_an_ensemble():
    np.testing.assert_array_equal(draw("uniform", [3, 7, 9])[1], draw("uniform", [7])[0])
