import keras
import numpy as np
import pytest

from qrltui.agents.model import Model
from qrltui.agents.player import Player
from qrltui.agents.start import cold_start
from qrltui.envs.steppers import make_stepper
from qrltui.plan import make_plan


@pytest.mark.parametrize("env", ["CartPole-v1", "Blackjack-v1"])
def test_a_wave_for_scores_keeps_one_number_of_each_kind_for_a_step(env):
    plan = make_plan({"env.id": env, "circuit.backend": "classical"})
    stepper = make_stepper(plan.config.env, plan.task, "float32")
    agent = cold_start(plan.blueprint, stepper, [0], "float32")
    player = Player(Model(plan.blueprint, "float32", 0), stepper, 3)
    whole = player.episodes(agent, [0], 3, True)(0)
    scores = player.episodes(agent, [0], 3, True, scores_only=True)(0)
    np.testing.assert_array_equal(scores.episode_return, whole.episode_return)
    np.testing.assert_array_equal(scores.ended, whole.ended)
    np.testing.assert_array_equal(scores.decision.kept_norm, whole.decision.kept_norm)
    assert {leaf.size for leaf in keras.tree.flatten(scores)} == {whole.ended.size}
