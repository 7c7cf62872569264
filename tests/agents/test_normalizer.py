import numpy as np

from qrltui.agents.normalizer import Moments, fit
from qrltui.envs.making import make_env, observation_table
from qrltui.envs.resolving import resolve_env
from qrltui.envs.settings import EnvSettings


def test_merged_moments_are_those_of_all_the_data():
    data = np.random.default_rng(0).normal(3, 2, (2, 4, 50))
    merged = Moments.of(data[..., :13]).merged(Moments.of(data[..., 13:]))
    np.testing.assert_allclose(merged.mean, data.mean(axis=2))
    np.testing.assert_allclose(merged.variance, data.var(axis=2))


def test_numbers_are_standardised_and_a_constant_is_only_centred():
    data = np.random.default_rng(0).normal(3, 2, (1, 4, 50))
    data[:, 0] = 7
    offset, scale = fit(resolve_env(EnvSettings())[1], data)
    scaled = (data - offset[..., None]) * scale[..., None]
    np.testing.assert_allclose(scaled.mean(axis=2), 0, atol=1e-12)
    np.testing.assert_allclose(scaled.std(axis=2), [[0, 1, 1, 1]])


def test_the_mazes_player_stands_out_by_one():
    settings, task = resolve_env(EnvSettings(id="qrltui/Maze-v0"))
    pictures = observation_table(make_env(settings).unwrapped)
    offset, scale = fit(task, pictures.T[None])
    scaled = (pictures - offset) * scale
    np.testing.assert_allclose(scaled[1, 0] - scaled[0, 0], 1)
