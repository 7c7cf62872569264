import numpy as np
import pytest
from scipy import stats

from qrltui import InputError
from qrltui.agents import engine
from qrltui.agents.batches import make_batches
from qrltui.agents.circuits.circuit import Circuit, Gate, Input
from qrltui.agents.circuits.reference import reference_readouts
from qrltui.agents.learners.learner import learner_class
from qrltui.agents.model import Model
from qrltui.agents.noise.counts import binomial
from qrltui.agents.noise.homodyne import NoisyQumodes
from qrltui.agents.noise.qubits import NoisyQubits
from qrltui.agents.noise.settings import NoiseSettings
from qrltui.agents.normalizer import identity
from qrltui.agents.randomness import Draws
from qrltui.config import parse_assignments
from qrltui.plan import make_plan

SAMPLES = 20_000
SHOTS = NoiseSettings(shots=1)


def planned(assignments):
    return make_plan(parse_assignments(assignments.split()))


def sampler(make, circuit, angles):
    """From a number of shots to (readouts, SAMPLES), all in one compile."""

    def sample(shots):
        simulator = make(SHOTS.levels("float32")._replace(shots=shots))
        inputs = np.array(angles, "float32")[None, :, None]
        means, _, law = simulator.expect(simulator.prepare(np.zeros((1, 0), "float32")), inputs)
        keys = Draws(np.array([3]), np.array([0]), "float32").keys((1, SAMPLES))
        wide = np.zeros(SAMPLES, "float32")
        return simulator.sample(means + wide, law + wide, keys)[0]

    compiled = engine.compiled(sample)
    return lambda shots: np.asarray(compiled(np.float32(shots)), float)


@pytest.mark.tensorflow
def test_counts_follow_the_binomial_distribution():
    uniform = (np.arange(2**16, dtype="float32") + 0.5) / 2**16
    quantiles = engine.compiled(binomial)
    cases = [(0, 0.3), (1, 0.3), (9, 0.0), (9, 1.0), (15, 0.5), (16, 0.5), (20, 0.4), (100, 0.93)]
    for trials, chance in [*cases, (1000, 0.008), (1000, 0.4), (10**7, 7e-7), (10**7, 1e-5)]:
        counts = np.asarray(quantiles(np.float32(trials), np.float32(chance), uniform), int)
        shares = np.bincount(counts) / len(uniform)
        wanted = stats.binom.pmf(np.arange(len(shares)), trials, chance)
        assert np.abs(shares - wanted).sum() / 2 < 1e-3, (trials, chance)


def test_qubit_readouts_share_their_shots_whose_variance_falls_as_their_number():
    gates = [Gate("RY", (0,), (Input(0),)), Gate("CNOT", (0, 1)), Gate("RY", (1,), (Input(1),))]
    circuit = Circuit(3, (*gates, Gate("Hadamard", (2,))), "z", ((0,), (1,), (0, 1)))
    angles = np.array([1.1, 0.6])
    sample = sampler(lambda own: NoisyQubits(circuit, 3, SHOTS, own, "float32"), circuit, angles)
    z0, z1, both = means = reference_readouts(circuit, np.zeros(0), angles, 0)[0]
    covariance = np.array([[1, both, z1], [both, 1, z0], [z1, z0, 1]]) - np.outer(means, means)
    one = sample(1)
    assert set(one.ravel()) == {-1, 1}
    np.testing.assert_array_equal(one[0] * one[1], one[2])
    np.testing.assert_allclose(sample(0)[:, 0], means, atol=1e-6)
    for shots in (1, 10, 1000, 10**6):
        errors = (sample(shots) - means[:, None]) * shots**0.5
        np.testing.assert_allclose(errors.mean(axis=1), 0, atol=0.03)
        np.testing.assert_allclose(np.cov(errors), covariance, atol=0.03)


@pytest.mark.tensorflow
def test_homodyne_shots_have_the_covariance_of_a_split_squeezed_state():
    gates = Gate("Squeezing", (0,), (0.4, 0.0)), Gate("Displacement", (0,), (Input(0), 0.0))
    circuit = Circuit(2, (*gates, Gate("Beamsplitter", (0, 1), (0.6, 0.0))), "x")
    sample = sampler(
        lambda own: NoisyQumodes(circuit, 2, SHOTS, own, "float32", 12), circuit, [0.2]
    )
    split = np.array([np.cos(0.6), np.sin(0.6)])
    covariance = np.eye(2) + (np.exp(-0.8) - 1) * np.outer(split, split)
    for shots in (1, 100):
        errors = (sample(shots) - 0.4 * split[:, None]) * shots**0.5
        np.testing.assert_allclose(errors.mean(axis=1), 0, atol=0.03)
        np.testing.assert_allclose(np.cov(errors), covariance, atol=0.03)


def test_a_table_gives_the_gradient_of_sampling_each_step_alone():
    plan = planned(
        "env.id=FrozenLake-v1 learner.type=a2c circuit.layers=1 noise.shots=20 "
        "critic.type=hybrid circuit.head=linear autoencoder.latent=1"
    )
    blueprint, random = plan.blueprint, np.random.default_rng(0)
    model, table = Model(blueprint, "float32", 0), np.eye(16, dtype="float32")
    flat = random.normal(0, 0.5, (1, sum(blueprint.parameters.values()))).astype("float32")
    normalizer = engine.map_tree(np.float32, identity(plan.task, 1))
    numbers = {key: np.float32([[one]]) for key, one in plan.config.per_seed_numbers().items()}
    indices, keys = random.integers(3, size=12), random.integers(2**23, size=12)
    samples = {
        name: np.ones((1, 12), "float32") for name in ("action", "advantage", "target", "share")
    }

    def gradient(table, states):
        learner = learner_class(blueprint)(model, make_batches(12, table, 0, 1))
        given = samples | {"state": np.vstack(states)[None].astype("float32")}
        return engine.compiled(
            lambda at, own: learner.gradient(at, normalizer, own, numbers, None)
        )(flat, given)[0]

    tabled = gradient(table, [indices, keys])
    assert np.abs(tabled).max() > 0.1
    np.testing.assert_allclose(tabled, gradient(None, [table[indices].T, keys]), atol=1e-3)


@pytest.mark.parametrize(
    ("assignments", "words"),
    [
        ("circuit.backend=classical noise.shots=10", "classical agent"),
        ("circuit.generates=true noise.shots=10", "Quantum-Train"),
        ("search.type=weighted noise.readout=0.1", "search"),
        ("noise.photon_loss=0.1", "for qumodes, not qubits"),
        ("circuit.backend=qumode noise.damping=0.1", "for qubits, not qumodes"),
        ("autoencoder.latent=11 noise.depolarizing=0.1", "at most 10 qubits"),
        ("circuit.backend=qumode autoencoder.latent=7 noise.photon_loss=0.1", "at most 500"),
    ],
)
def test_noise_that_cannot_be_had_is_refused_by_name(assignments, words):
    with pytest.raises(InputError, match=words) as refusal:
        planned(assignments)
    assert refusal.value.key == assignments.split()[-1].partition("=")[0]


def test_memory_counts_density_matrices():
    wide = "autoencoder.latent=10 run.memory_gb=2 run.seeds=4"
    assert planned(f"{wide} noise.shots=10 noise.readout=0.1").footprint().rows > 1
    with pytest.raises(InputError, match="memory"):
        planned(f"{wide} noise.damping=0.1")
