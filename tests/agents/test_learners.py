"""The learners' arithmetic, against plain loops."""

import numpy as np
import pytest
from scipy import stats

from qrltui.agents import engine
from qrltui.agents.actions import Continuous, exploration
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

engine.allow_dtype("float64")
SEEDS = np.uint32([3, 4])


class Case:
    """A learner with a small network on CartPole, in float64."""

    def __init__(self, assignments):
        words = f"circuit.backend=classical env.max_steps=4 {assignments}".split()
        plan = make_plan(parse_assignments(words))
        self.config, self.blueprint = plan.config, plan.blueprint
        self.model = Model(plan.blueprint, "float64", 0)
        stepper = make_stepper(plan.config.env, plan.task, "float64")
        weights, self.normalizer = cold_start(plan.blueprint, stepper, SEEDS.tolist(), "float64")
        self.learner = learner_class(plan.blueprint)(self.model, make_batches(5, None))
        memory = self.learner.first_memory(plan.blueprint, weights, SEEDS.tolist())
        self.learning = Learning(weights, Optimizer.start(weights), memory)
        self.numbers = {k: np.full((2, 1), v) for k, v in plan.config.per_seed_numbers().items()}
        self.generator = np.random.default_rng(0)
        self._update = engine.compiled(
            lambda learning, steps, count: self.learner.update(
                learning, self.normalizer, steps, self.numbers, Draws(SEEDS, count, "float64")
            )
        )

    def rollout(self):
        """Random steps, whose episodes end at random or at the time limit."""
        shape = (self.config.learner.rollout_steps, 2, self.config.envs_per_seed)
        state, following = self.generator.normal(0, 0.1, (2, *shape[:2], 4, shape[2]))
        reward, terminated = self.generator.normal(size=shape), self.generator.random(shape) < 0.3
        total, length, ended = reward.copy(), np.ones(shape, np.int32), terminated.copy()
        for time in range(1, shape[0]):
            length[time] += length[time - 1] * ~ended[time - 1]
            total[time] += total[time - 1] * ~ended[time - 1]
            ended[time] |= length[time] == 4
        following[:-1] = np.where(ended[:-1, :, None], following[:-1], state[1:])
        action = self.generator.integers(2, size=shape, dtype=np.int32)
        decision = Decision(*[state[:, :, :2]] * 4)
        return Trajectory(
            state, decision, action, reward, following, terminated, ended, total, length
        )

    def update(self, steps, count=0):
        result = self._update(self.learning, steps, np.int32([count, count]))
        self.learning, metrics = engine.to_numpy(result)
        return metrics

    def samples(self, steps):
        def make(weights, steps):
            return self.learner.samples(weights, self.normalizer, steps, self.numbers)

        return engine.to_numpy(engine.compiled(make)(self.learning.weights, steps))

    def forward(self, weights, states):
        """Outputs (T, S, 2, E) and, if there is a critic, values (T, S, E)."""

        @engine.compiled
        def of(flat, seen):
            at = self.model.unpack(flat, self.normalizer)
            value = self.model.value(at, seen)[0][:, 0] if self.config.has_critic else seen[:, 0]
            return self.model.act(at, seen).logits, value

        return map(np.stack, zip(*[of(weights, seen) for seen in states], strict=True))


def test_a2c_takes_k_step_returns_and_can_discount_by_the_step():
    case = Case(
        "learner.type=a2c learner.rollout_steps=6 learner.num_envs=3 learner.gamma=0.9 "
        "learner.reward_scale=1 learner.discount_steps=true"
    )
    steps = case.rollout()
    _, value = case.forward(case.learning.weights, steps.state)
    _, later = case.forward(case.learning.weights, steps.next_state)
    samples = case.samples(steps)
    for start, seed, env in np.ndindex(steps.reward.shape):
        target = 0.0
        for time in range(start, 6):
            at, discount = (time, seed, env), 0.9 ** (time - start)
            target += discount * steps.reward[at]
            if steps.ended[at] or time == 5:
                target += 0.9 * discount * later[at] * (not steps.terminated[at])
                break
        weight = 0.9 ** (steps.episode_length[start, seed, env] - 1)
        advantage = weight * (target - value[start, seed, env])
        assert samples["target"][seed, 3 * start + env] == pytest.approx(target)
        assert samples["advantage"][seed, 3 * start + env] == pytest.approx(advantage)


@pytest.mark.parametrize("baseline", ["none", "episode", "critic"])
def test_reinforce_learns_from_the_episodes_that_were_sure_to_end(baseline):
    case = Case(
        f"learner.type=reinforce learner.baseline={baseline} learner.rollout_steps=7 "
        "learner.gamma=0.9 learner.reward_scale=1 learner.normalize_advantages=false"
    )
    steps = case.rollout()
    _, value = case.forward(case.learning.weights, steps.state)
    samples = case.samples(steps)
    for seed in range(2):
        expected = {}
        for start, env in np.argwhere(steps.episode_length[:4, seed] == 1):
            times = range(start, start + 1 + steps.ended[start:, seed, env].argmax())
            rewards = steps.reward[times, seed, env]
            gains = np.array([np.polyval(rewards[i:][::-1], 0.9) for i in range(len(times))])
            if baseline == "episode":
                gains = (gains - gains.mean()) / (gains.std() or 1)
            elif baseline == "critic":
                gains -= value[times, seed, env]
            expected |= dict(zip(steps.state[times, seed, 0, env], gains, strict=True))
        count = len(expected)
        np.testing.assert_allclose(samples["share"][seed, :count], 1 / count)
        assert not samples["share"][seed, count:].any()
        wanted = [expected[first] for first in samples["state"][seed, 0, :count]]
        np.testing.assert_allclose(samples["advantage"][seed, :count], wanted, atol=1e-6)


def test_a3c_is_workers_that_take_turns_with_stale_copies():
    shared = "learner.rollout_steps=5 learner.num_envs=2 learner.learning_rate=0.05"
    team, lone = (
        Case(f"learner.type=a3c learner.workers=3 {shared}"),
        Case(f"learner.type=a2c {shared}"),
    )
    lone.numbers = team.numbers

    @engine.compiled
    def turn(learning, copy, steps):
        samples = lone.learner.samples(copy, lone.normalizer, steps, lone.numbers)
        draws = Draws(SEEDS, SEEDS, "float64")
        gradient, _ = lone.learner.gradient(copy, lone.normalizer, samples, lone.numbers, draws)
        return lone.learner.descend(learning, gradient, lone.numbers)

    copies = [lone.learning.weights] * 3
    for count in range(3):
        steps = team.rollout()
        metrics = team.update(steps, count)
        for worker in range(3):
            own = engine.map_tree(lambda leaf, at=2 * worker: leaf[..., at : at + 2], steps)
            lone.learning = engine.to_numpy(turn(lone.learning, copies[worker], own))
            copies[worker] = lone.learning.weights
    np.testing.assert_allclose(team.learning.weights, lone.learning.weights, atol=1e-9)
    np.testing.assert_allclose(team.learning.memory["copies"], np.stack(copies, 1), atol=1e-9)
    assert (metrics["staleness"] > 1e-3).all()


ONE_STEP = "learner.type=dqn learner.num_envs=1 learner.rollout_steps=1 learner.minibatch=2 "
ONE_STEP += "dqn.gradient_steps=1 "


@pytest.mark.parametrize(
    ("loss", "double"), [("squared", False), ("huber", True), ("absolute", False)]
)
def test_dqn_fits_the_bellman_target(loss, double):
    case = Case(
        f"{ONE_STEP} dqn.replay=1 dqn.loss={loss} dqn.double={double} learner.gamma=0.9 "
        "learner.reward_scale=2"
    )
    lagging = case.learning.weights + case.generator.normal(0, 1, case.learning.weights.shape)
    case.learning.memory["target"] = lagging
    rollouts = [case.rollout() for _ in range(8)]
    every = engine.map_tree(lambda *leaves: np.concatenate(leaves), *rollouts)
    now, online, target = (
        next(case.forward(weights, states))[..., 0]
        for weights, states in [
            (case.learning.weights, every.state),
            (case.learning.weights, every.next_state),
            (lagging, every.next_state),
        ]
    )
    for time, steps in enumerate(rollouts):
        found = case.update(steps)["q_loss"]
        for seed in range(2):
            best = (online if double else target)[time, seed].argmax()
            later = 0.9 * target[time, seed, best] * (not steps.terminated[0, seed, 0])
            action = steps.action[0, seed, 0]
            taken = now[time, seed, action]
            error = abs(2 * steps.reward[0, seed, 0] + later - taken)
            losses = {"squared": error**2, "absolute": error}
            losses["huber"] = error**2 / 2 if error < 1 else error - 0.5
            assert found[seed] == pytest.approx(losses[loss])


def test_dqn_keeps_the_latest_steps_waits_to_learn_and_copies_on_time():
    case = Case(f"{ONE_STEP} dqn.replay=3 dqn.learning_starts=3 dqn.target_steps=4")
    history, rollouts = [case.learning], [case.rollout() for _ in range(5)]
    for count, steps in enumerate(rollouts):
        case.update(steps, count)
        history.append(case.learning)
    weights = [learning.weights.tolist() for learning in history]
    assert weights[0] == weights[2] != weights[3] != weights[4] != weights[5]
    targets = [learning.memory["target"].tolist() for learning in history]
    assert targets == [weights[0]] * 4 + [weights[4]] * 2
    kept = np.stack([rollouts[at].state[0, :, :, 0] for at in (3, 4, 2)], axis=1)
    np.testing.assert_array_equal(case.learning.memory["replay"][:, :, :4], kept)


@pytest.mark.parametrize("schedule", ["linear", "step", "episode", "harmonic"])
def test_epsilon_follows_its_schedule(schedule):
    case = Case(
        f"{ONE_STEP} dqn.learning_starts=0 dqn.schedule={schedule} dqn.epsilon_start=0.8 "
        "dqn.epsilon_end=0.1 dqn.epsilon_steps=20 dqn.epsilon_factor=0.9"
    )
    epsilon, episodes = 0.8, 0
    for count in range(30):
        steps = case.rollout()
        assert case.update(steps, count)["epsilon"][0] == pytest.approx(max(epsilon, 0.1))
        has_ended = steps.ended[0, 0, 0]
        epsilon = {
            "linear": epsilon - 0.8 / 20,
            "step": epsilon * 0.9,
            "episode": epsilon * 0.9**has_ended,
            "harmonic": epsilon / (1 + episodes / 100) ** has_ended,
        }[schedule]
        episodes += has_ended


def test_a_share_epsilon_of_the_actions_is_random():
    blueprint, values = Case("learner.type=dqn").blueprint, np.array([[0.0], [500.0]])
    epsilon = np.array([[0.0], [0.4]])
    draw = engine.compiled(
        lambda keys: exploration(blueprint, Draws(keys, keys, "float64"), 2000, 4, epsilon)
    )
    worse = (values + np.asarray(draw(SEEDS))).argmax(axis=2) == 0
    assert worse.mean(axis=(0, 2)) == pytest.approx([0, 0.2], abs=0.015)


def test_evolution_keeps_the_fittest_and_varies_them():
    case = Case(
        "learner.type=evolution evolution.population=30 evolution.parents=3 "
        "evolution.mutation=0.01 learner.encoder_rate=0"
    )
    steps, before = case.rollout(), case.learning.memory["population"]
    metrics = case.update(steps, 1)
    is_encoder = case.blueprint.in_groups("encoder")
    for seed, after in enumerate(case.learning.memory["population"]):
        firsts = steps.ended[:, seed].argmax(axis=0)
        fitness = steps.episode_return[firsts, seed, np.arange(60)].reshape(30, 2).mean(axis=1)
        np.testing.assert_array_equal(after[:3], before[seed, np.argsort(-fitness)[:3]])
        assert metrics["best_fitness"][seed] == pytest.approx(fitness.max())
        champion = before[seed, fitness[:3].argmax()]
        np.testing.assert_array_equal(case.learning.weights[seed], champion)
        parents = np.abs(after[3:, None] - after[:3]).sum(axis=2).argmin(axis=1)
        noise = after[3:] - after[parents]
        assert set(parents) == {0, 1, 2}
        assert not noise[:, is_encoder].any()
        assert noise[:, ~is_encoder].std() == pytest.approx(0.01, rel=0.15)


def test_each_group_of_weights_has_its_own_rate():
    case = Case(
        "learner.type=a2c circuit.backend=qubit circuit.layers=1 circuit.input_weights=true "
        "circuit.head=weights learner.rollout_steps=1 learner.num_envs=4 learner.max_grad_norm=0 "
        "learner.learning_rate=0.01 learner.encoder_rate=0 learner.input_rate=3 "
        "learner.output_rate=10 critic.learning_rate=0.5"
    )
    before = case.learning.weights
    case.update(case.rollout())
    # Adam's first step is as long as its rate.
    moved = np.abs(case.learning.weights - before)
    rates = {"encoder": 0, "circuit": 0.01, "input_weights": 0.03, "head": 0.1, "critic": 0.5}
    for group, rate in rates.items():
        assert moved[:, case.blueprint.in_groups(group)].max() == pytest.approx(rate, rel=0.02)


def test_continuous_actions_are_gaussian_and_reach_the_environment_within_bounds():
    generator, actions = np.random.default_rng(0), Continuous(((-2.0, 2.0), (1.0, 5.0)))
    outputs, noise = generator.normal(size=(2, 4, 50)), generator.normal(size=(2, 2, 50))
    law, action = (
        stats.norm(outputs[:, :2], np.exp(outputs[:, 2:])),
        actions.choose(np, outputs, noise),
    )
    np.testing.assert_allclose(law.cdf(action), stats.norm.cdf(noise))
    found = engine.compiled(lambda o, a: (actions.log_probability(o, a), actions.entropy(o)))
    np.testing.assert_allclose(
        found(outputs, action), [law.logpdf(action).sum(axis=1), law.entropy().sum(axis=1)]
    )
    np.testing.assert_allclose(actions.for_env(np, action), 2 * action.clip(-1, 1) + [[0], [3]])
