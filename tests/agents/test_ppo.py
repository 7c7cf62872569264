import numpy as np
import pytest

from qrltui.agents import engine
from qrltui.agents.batches import DirectBatches, make_batches, minibatches
from qrltui.agents.blueprint import group_of
from qrltui.agents.learners.ppo import PPO
from qrltui.agents.learners.returns import estimate_advantages
from qrltui.agents.model import Model
from qrltui.agents.randomness import Draws
from qrltui.agents.start import cold_start
from qrltui.config import parse_assignments
from qrltui.envs.steppers import make_stepper
from qrltui.plan import make_plan

engine.allow_dtype("float64")
SEEDS, BATCH = [0, 1], 12
SMALL_MAZE = "env.id=qrltui/Maze-v0 env.layout=S.../..#./...T autoencoder.latent=4 circuit.layers=1"
advantages = engine.compiled(estimate_advantages)


def random_steps(generator):
    reward, value, next_value = generator.normal(size=(3, 12, 2, 3))
    ended = generator.random(reward.shape) < 0.3
    return [reward, value, next_value, ended & (generator.random(reward.shape) < 0.5), ended]


@pytest.mark.tensorflow
def test_advantages_match_a_plain_sum():
    reward, value, next_value, terminated, ended = steps = random_steps(np.random.default_rng(0))
    gamma, gae_lambda = np.array([[0.9], [0.99]]), np.array([[0.8], [0.5]])
    expected = np.zeros_like(reward)
    for start, seed, env in np.ndindex(reward.shape):
        for time in range(start, len(reward)):
            at = time, seed, env
            later = 0 if terminated[at] else gamma[seed, 0] * next_value[at]
            weight = (gamma * gae_lambda)[seed, 0] ** (time - start)
            expected[start, seed, env] += weight * (reward[at] + later - value[at])
            if ended[at]:
                break
    np.testing.assert_allclose(advantages(*steps, gamma, gae_lambda), expected, atol=1e-12)


@pytest.mark.parametrize(("terminated", "target"), [(False, 10), (True, 1)])
def test_a_time_limit_bootstraps_and_a_true_ending_does_not(terminated, target):
    one = np.ones((1, 1, 1))
    result = advantages(one, 0 * one, 10 * one, one == terminated, one == 1, 0.9 * one[0], one[0])
    assert np.asarray(result).item() == pytest.approx(target)


def test_rewards_after_a_time_limit_do_not_reach_back():
    steps = random_steps(np.random.default_rng(1))
    steps[3][5], steps[4][5] = False, True
    rates = [np.full((2, 1), 0.9)] * 2
    before = np.asarray(advantages(*steps, *rates))
    steps[0][6:] += 100
    after = np.asarray(advantages(*steps, *rates))
    np.testing.assert_array_equal(after[:6], before[:6])
    assert (after[6:] != before[6:]).all()


def test_minibatches_use_every_sample_once_an_epoch():
    orders = np.stack(
        [np.random.default_rng(0).permuted(np.tile(np.arange(7), (2, 1)), axis=1)] * 2
    )
    rows, shares = minibatches(engine.to_tensors(orders.astype("int32")), 3, "float32")
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    first_epoch = np.asarray(rows)[:3, 1][shares[:3] > 0]
    assert sorted(first_epoch) == list(range(7))


class Case:
    """A small agent in float64 with a random minibatch."""

    def __init__(self, assignments):
        plan = make_plan(parse_assignments(f"circuit.cutoff=5 {assignments}".split()))
        self.blueprint, generator = plan.blueprint, np.random.default_rng(0)
        stepper = make_stepper(plan.config.env, plan.task, "float64")
        self.table, self.model = stepper.observations, Model(plan.blueprint, "float64", 5)
        weights, self.normalizer = cold_start(plan.blueprint, stepper, SEEDS, "float64")
        self.weights = weights + generator.normal(0, 0.1, weights.shape)
        self.numbers = {k: np.full((2, 1), v) for k, v in plan.config.per_seed_numbers().items()}
        shape = (len(SEEDS), BATCH)
        self.samples = {
            name: generator.normal(size=shape) for name in ("advantage", "value", "target")
        }
        self.samples |= {
            "action": generator.integers(plan.task.num_actions, size=shape).astype(float),
            "log_probability": np.log(generator.uniform(0.3, 0.7, shape)),
            "share": np.full(shape, 1 / BATCH),
            "state": generator.normal(0, 0.1, (2, 4, BATCH))
            if self.table is None
            else generator.integers(len(self.table), size=(2, 1, BATCH)).astype(float),
        }

    def gradient(self, batches=None, samples=None):
        ppo = PPO(self.model, batches or make_batches(BATCH, self.table))

        def gradient(weights, samples, keys):
            draws = Draws(keys, keys, "float64")
            return ppo.gradient(weights, self.normalizer, samples, self.numbers, draws)

        result = engine.compiled(gradient)(self.weights, samples or self.samples, np.uint32(SEEDS))
        return engine.to_numpy(result)

    def by_group(self, flat):
        sizes = dict.fromkeys(self.blueprint.parameters, 0.0)
        for name, values in self.blueprint.name_weights(flat).items():
            sizes[group_of(name)] += np.abs(values).sum()
        return sizes


@pytest.mark.tensorflow
@pytest.mark.parametrize(
    "assignments",
    [
        "circuit.backend=qubit circuit.input_map=arctan",
        "circuit.backend=qumode circuit.layers=2 circuit.input_scale=1 critic.value_clip=0.2",
    ],
)
def test_gradient_matches_finite_differences_of_a_plain_loss(assignments):
    case = Case(assignments + " autoencoder.c_ae=0.7 learner.entropy=0.05 learner.clip=0.2")
    model, samples, seen = case.model, case.samples, case.samples["state"]

    @engine.compiled
    def outputs(flat):
        weights = model.prepare(model.unpack(flat, case.normalizer))
        decision = model.act(weights, seen)
        return decision, model.value(weights, seen)[0], model.reconstruct(weights, decision.latent)

    def loss(flat):
        decision, value, rebuilt = engine.to_numpy(outputs(flat))
        policy = np.exp(decision.logits) / np.exp(decision.logits).sum(axis=1, keepdims=True)
        taken = np.take_along_axis(policy, samples["action"][:, None].astype(int), axis=1)[:, 0]
        ratio, advantage = taken / np.exp(samples["log_probability"]), samples["advantage"]
        total = -np.minimum(ratio * advantage, ratio.clip(0.8, 1.2) * advantage)
        total += 0.05 * (policy * np.log(policy)).sum(axis=1)
        total += 0.7 * (((rebuilt - seen) * case.normalizer.scale[:, :, None]) ** 2).mean(axis=1)
        total -= np.log(decision.kept_norm[:, 0]) * case.numbers["circuit.norm_weight"]
        limit = case.numbers["critic.value_clip"].max() or np.inf
        held = samples["value"] + (value[:, 0] - samples["value"]).clip(-limit, limit)
        total += np.maximum((value[:, 0] - samples["target"]) ** 2, (held - samples["target"]) ** 2)
        return total.mean(axis=1)

    gradient, _ = case.gradient()
    for index in [*range(case.blueprint.agent_parameters + 1), -1, -50]:
        step = 1e-6 * np.eye(1, gradient.shape[1], index % gradient.shape[1])
        slope = (loss(case.weights + step) - loss(case.weights - step)) / 2e-6
        np.testing.assert_allclose(gradient[:, index], slope, atol=1e-6, rtol=1e-5)


@pytest.mark.parametrize("assignments", ["circuit.backend=qumode circuit.layers=1", SMALL_MAZE])
def test_without_c_ae_the_policy_moves_the_encoder_and_nothing_reaches_the_decoder(assignments):
    case = Case(f"{assignments} autoencoder.c_ae=0 circuit.norm_weight=0")
    sizes = case.by_group(case.gradient()[0])
    assert sizes["encoder"] > 1e-3
    assert sizes["decoder"] == 0


def test_a_critic_on_the_latent_leaves_the_encoder_alone():
    case = Case("critic.input=latent autoencoder.c_ae=0 learner.entropy=0")
    case.samples["advantage"] *= 0
    sizes = case.by_group(case.gradient()[0])
    assert sizes["critic"] > 1e-3
    assert sizes["encoder"] == 0


def test_distinct_rows_and_split_batches_give_the_plain_gradient():
    case = Case(SMALL_MAZE)
    pictures = case.table[case.samples["state"][:, 0].astype(int)].transpose(0, 2, 1)
    direct = case.samples | {"state": pictures}
    expected, expected_terms = case.gradient(DirectBatches(BATCH), direct)
    for gradient, terms in (
        case.gradient(make_batches(3, case.table)),
        case.gradient(DirectBatches(5), direct),
    ):
        np.testing.assert_allclose(gradient, expected, atol=1e-10)
        for name, means in terms.items():
            np.testing.assert_allclose(means, expected_terms[name], atol=1e-10)


def test_the_arctan_map_has_a_finite_gradient_at_zero():
    case = Case("circuit.input_map=arctan")
    case.weights[:, : case.blueprint.parameters["encoder"]] = 0
    assert np.isfinite(case.gradient()[0]).all()
