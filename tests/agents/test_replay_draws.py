"""Which steps DQN draws from its replay buffer."""

from collections import deque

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

DRAWS, ROOM = 4096, 3
ONE_STEP = f"""circuit.backend=classical autoencoder.type=none circuit.hidden=2 learner.type=dqn
learner.num_envs=1 learner.rollout_steps=1 learner.minibatch={DRAWS} learner.reward_scale=1
dqn.replay={ROOM} dqn.gradient_steps=1 dqn.learning_starts=1000 dqn.loss=absolute"""


def test_dqn_draws_evenly_from_the_steps_that_it_holds_and_from_no_empty_row():
    """All values are 0 and learning is not yet due, so the loss is the mean reward drawn."""
    plan, seeds = make_plan(parse_assignments(ONE_STEP.split())), np.uint32([0, 1])
    blueprint = plan.blueprint
    stepper = make_stepper(plan.config.env, plan.task, "float32")
    weights, normalizer = cold_start(blueprint, stepper, seeds.tolist(), "float32")
    learner = learner_class(blueprint)(Model(blueprint, "float32", 0), make_batches(DRAWS, None))
    numbers = {k: np.full((2, 1), v, "float32") for k, v in plan.config.per_seed_numbers().items()}
    state, whole = np.zeros((1, 2, 4, 1), "float32"), np.ones((1, 2, 1), "int32")
    decision, ended = Decision(*[state[:, :, :2]] * 4), whole == 1

    @engine.compiled
    def update(learning, reward, count):
        steps = Trajectory(state, decision, whole, reward, state, ended, ended, reward, whole)
        return learner.update(learning, normalizer, steps, numbers, Draws(seeds, count, "float32"))

    memory = learner.first_memory(blueprint, 0 * weights, seeds.tolist())
    learning, held = Learning(0 * weights, Optimizer.start(weights), memory), deque(maxlen=ROOM)
    for count, rewards in enumerate(np.float32([[1, 9], [2, 5], [4, 2], [8, 1], [16, 3]])):
        held.append(rewards)
        result = update(learning, rewards.reshape(1, 2, 1), np.int32([count, count]))
        learning, metrics = engine.to_numpy(result)
        # At least four standard errors.
        assert metrics["q_loss"].ravel() == pytest.approx(np.mean(held, axis=0), rel=0.04)
