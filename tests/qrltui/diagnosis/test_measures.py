"""The numerics, against known values and PennyLane."""

from itertools import product

import numpy as np
import pennylane as qml
import pytest

from qrltui.agents.circuits.reference import pennylane_operations
from qrltui.agents.probe import Probe
from qrltui.diagnosis.fisher import fisher_roots, spectrum
from qrltui.diagnosis.gradients import born_scores, policy_gradients
from qrltui.diagnosis.policy import Gaussian, Softmax, draw_actions
from qrltui.diagnosis.samples import draw_samples
from qrltui.diagnosis.variants import resized, two_design
from qrltui.envs.errors import InputError
from qrltui.plan import make_plan


def blueprint_of(**circuit):
    latent = circuit.pop("latent", 3)
    choices = {f"circuit.{key}": value for key, value in circuit.items()}
    return make_plan(choices | {"autoencoder.latent": latent}).blueprint


def probe_of(blueprint):
    return Probe(blueprint.policy_core, blueprint.task, 0, "float32", 16)


def jacobian(function, at):
    """[outputs, angles], by central differences."""
    steps = 1e-6 * np.eye(len(at))
    return np.transpose([(function(at + step) - function(at - step)) / 2e-6 for step in steps])


def basis_probabilities(circuit, angles, inputs):
    operations = pennylane_operations(circuit, angles, inputs)
    tape = qml.tape.QuantumScript(operations, [qml.probs(range(circuit.wires))])
    return qml.device("default.qubit").execute(tape)


@pytest.mark.parametrize(
    ("wires", "readout", "variance"),
    [(3, "Z0", 1 / 2), (3, "Z0Z1Z2", 2**-3), (5, "Z0Z1Z2Z3Z4", 2**-5)],
)
def test_local_and_global_readouts_have_the_exact_variances(wires, readout, variance):
    # A circuit must have an input. On |0⟩ this one changes nothing.
    gates = "RZ(x0) 0; " + "; ".join(f"RY(w{wire}) {wire}" for wire in range(wires))
    blueprint = blueprint_of(latent=wires, gates=gates, readouts=readout, head="weights")
    # Three equally spaced angles give the mean of sin² and cos² over U(−π, π) exactly.
    grid = np.array(list(product(0.4 + np.arange(3) * 2 * np.pi / 3, repeat=wires)))
    generator = np.random.default_rng(0)
    drawn = draw_samples(blueprint, None, 500, generator)["uniform"]
    on_grid = drawn.take(np.arange(len(grid)))
    on_grid.named["circuit"] = grid
    samples = {"uniform": on_grid, "drawn": drawn}
    found = policy_gradients(probe_of(blueprint), samples, Softmax(), generator)
    assert found["uniform"].partial_variance == pytest.approx(variance, rel=1e-5)
    assert found["uniform"].steepest == pytest.approx(variance**0.5, rel=1e-5)
    assert found["drawn"].partial_variance == pytest.approx(variance, rel=0.25)


class TestAgainstPennyLane:
    blueprint = blueprint_of(layers=2, ansatz="cz", initial_scale=1.5)
    circuit = blueprint.circuit
    sample = draw_samples(blueprint, None, 1, np.random.default_rng(1), states=3)["uniform"]
    angles = sample.named["circuit"][0]

    @pytest.fixture(scope="class")
    def probe(self):
        return probe_of(self.blueprint)

    def logits(self, angles, latent):
        shares = basis_probabilities(self.circuit, angles, latent).reshape(2, 2, 2)
        return 1.5 * (2 * np.array([shares[0].sum(), shares[:, 0].sum()]) - 1)

    def test_the_fisher_matrix(self, probe):
        expected = 0
        for latent in self.sample.latent:

            def log_policy(angles, latent=latent):
                logits = self.logits(angles, latent)
                return logits - np.logaddexp(*logits)

            scores = jacobian(log_policy, self.angles)
            expected += scores.T @ np.diag(np.exp(log_policy(self.angles))) @ scores / 3
        (root,) = fisher_roots(probe, self.sample, Softmax(), 3)
        np.testing.assert_allclose(root.T @ root, expected, atol=1e-4)
        found = spectrum(probe, self.sample, Softmax(), 3)
        assert found.trace == pytest.approx(np.trace(expected), rel=1e-4)
        assert found.top == pytest.approx(np.linalg.eigvalsh(expected)[-1:], rel=1e-4)
        assert found.zero_share == found.forced_zero_share == 9 / 12
        assert sum(found.histogram) == 12

    def test_the_fisher_matrix_of_a_gaussian(self, probe):
        one = self.sample.take([0])
        slopes = jacobian(lambda angles: self.logits(angles, one.latent[0]), self.angles)
        (root,) = fisher_roots(probe, one, Gaussian(2.0), 1)
        np.testing.assert_allclose(root.T @ root, slopes.T @ slopes / 4, atol=1e-4)

    def test_the_mean_squared_score_is_the_trace(self, probe):
        many = {"uniform": self.sample.take(np.arange(1500) % 3)}
        found = policy_gradients(probe, many, Softmax(), np.random.default_rng(0))["uniform"]
        trace = spectrum(probe, self.sample, Softmax(), 3).trace
        assert found.norm_mean_square == pytest.approx(trace, rel=0.15)

    @pytest.mark.parametrize(
        ("rule", "groups"),
        [
            ("contiguous", [[0, 1], [2, 3], [4, 5], [6, 7]]),
            ("parity", [[0, 6], [3, 5], [1, 7], [2, 4]]),
        ],
    )
    def test_born_policies(self, probe, rule, groups):
        one = self.sample.take([0] * 200)

        def policy(angles):
            return basis_probabilities(self.circuit, angles, one.latent[0])[groups].sum(axis=1)

        chances = policy(self.angles)
        expected = jacobian(policy, self.angles) / chances[:, None]
        scores, taken = born_scores(probe, one, rule, 4, np.random.default_rng(0))
        np.testing.assert_allclose(scores, expected[taken], atol=2e-4)
        np.testing.assert_allclose(np.bincount(taken, minlength=4) / 200, chances, atol=0.1)
        scores, taken = born_scores(probe, one, rule, 4, np.random.default_rng(0), floor=True)
        np.testing.assert_allclose(
            scores, (expected * (chances > 1 / 9)[:, None])[taken], atol=2e-4
        )


def test_the_two_design_is_pennylanes():
    core = two_design(4)
    angles = np.random.default_rng(0).uniform(-3, 3, core.circuit.num_weights)
    theirs = qml.SimplifiedTwoDesign(angles[:4], angles[4:].reshape(8, 3, 2), range(4))
    ours = qml.tape.QuantumScript(pennylane_operations(core.circuit, angles, []))
    np.testing.assert_allclose(qml.matrix(ours, range(4)), qml.matrix(theirs), atol=1e-12)


def test_an_action_of_no_chance_is_never_drawn():
    taken = draw_actions(np.tile([0, 3.0, 0, 1.0, 0], (2000, 1)), np.random.default_rng(0))
    assert set(taken) == {1, 3}
    assert np.mean(taken == 1) == pytest.approx(0.75, abs=0.04)


@pytest.mark.parametrize(
    "circuit",
    [
        {},
        {"ansatz": "reup", "input_weights": True, "head": "linear"},
        {"ansatz": "atan", "pooling": True},
        {"backend": "qumode"},
    ],
)
def test_a_resized_circuit_is_the_one_that_training_would_build(circuit):
    variant = resized(blueprint_of(latent=4, **circuit), 6, 2).policy_core
    real = blueprint_of(latent=6, layers=2, **circuit).policy_core
    assert (variant.circuit, variant.weight_shapes) == (real.circuit, real.weight_shapes)


def test_amplitudes_fill_a_resized_circuit():
    circuit = resized(blueprint_of(latent=4, encoding="amplitude"), 5, 1).circuit
    assert (circuit.wires, circuit.num_amplitudes) == (5, 32)


def test_global_readouts_grow_with_the_circuit_and_local_ones_do_not():
    def read(readouts, wires):
        return resized(blueprint_of(latent=4, readouts=readouts), wires, 1).circuit.readout_wires

    assert read("Z0Z1 X2Z3", 6) == ((0, 1, 2), (3, 4, 5))
    assert read("Z0Z1 Z2Z3", 2) == ((0,), (1,))
    assert read("Z0Z1 Z2", 6) == ((0, 1), (2,))
    with pytest.raises(InputError, match="qubit 2"):
        read("Z0Z1 Z2", 2)
