"""DQN's target at the end of an episode. PPO's is in test_ppo."""

import numpy as np
import pytest

from qrltui.agents import engine
from qrltui.agents.batches import make_batches
from qrltui.agents.learners.learner import Learning, learner_class
from qrltui.agents.model import Decision, Model
from qrltui.agents.optimizers import Optimizer
from qrltui.agents.randomness import Draws
from qrltui.agents.rollout import Trajectory
from qrltui.agents.start import cold_start
from qrltui.config import parse_assignments
from qrltui.envs.steppers import make_stepper
from qrltui.plan import make_plan

ONE_STEP = """circuit.backend=classical autoencoder.type=none circuit.hidden=2 learner.type=dqn
learner.num_envs=1 learner.rollout_steps=1 learner.minibatch=1 learner.gamma=0.9
learner.reward_scale=1 dqn.replay=1 dqn.gradient_steps=1 dqn.learning_starts=0 dqn.loss=absolute"""


def test_dqn_values_the_state_at_a_time_limit_and_not_at_a_true_ending():
    """Reward 1, discount 0.9 and a next value of 10. Every online value is 0."""
    plan, seeds = make_plan(parse_assignments(ONE_STEP.split())), np.uint32([0, 1])
    blueprint = plan.blueprint
    stepper = make_stepper(plan.config.env, plan.task, "float32")
    weights, normalizer = cold_start(blueprint, stepper, seeds.tolist(), "float32")
    learner = learner_class(blueprint)(Model(blueprint, "float32", 0), make_batches(1, None))
    lagging = blueprint.name_weights(0 * weights)
    lagging["policy/1/bias"] += 10
    memory = learner.first_memory(blueprint, weights, seeds.tolist())
    memory["target"] = blueprint.flatten_weights(lagging)
    numbers = {k: np.full((2, 1), v, "float32") for k, v in plan.config.per_seed_numbers().items()}

    # The first seed's episode is cut off, and the second's truly ends.
    state, one = np.zeros((1, 2, 4, 1), "float32"), np.ones((1, 2, 1), "float32")
    terminated, whole = np.array([[[False], [True]]]), one.astype("int32")
    decision = Decision(*[state[:, :, :2]] * 4)
    steps = Trajectory(state, decision, whole, one, state, terminated, one == 1, one, whole)

    @engine.compiled
    def update(learning, steps, count):
        return learner.update(learning, normalizer, steps, numbers, Draws(seeds, count, "float32"))

    learning = Learning(0 * weights, Optimizer.start(weights), memory)
    _, metrics = engine.to_numpy(update(learning, steps, np.int32([0, 0])))
    assert metrics["q_loss"].ravel() == pytest.approx([10, 1])
