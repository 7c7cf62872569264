import json
from itertools import count

import numpy as np
import pytest
from keras import ops

from qrltui.agents import engine
from qrltui.agents.circuits.circuit import Circuit, Gate, Input, Weight
from qrltui.agents.circuits.fock import FockSimulator
from qrltui.agents.circuits.reference import reference_readouts
from qrltui.agents.circuits.statevector import StateVectorSimulator
from qrltui.agents.circuits.templates import qubit_policy, qumode_policy

TOLERANCE = {"float64": 1e-9, "float32": 1e-4}
# Each gate's number of wires and of angles.
QUBIT_GATES = {"RX": (1, 1), "RY": (1, 1), "RZ": (1, 1), "Rot": (1, 3), "CNOT": (2, 0)}
QUBIT_GATES |= {"Hadamard": (1, 0), "CZ": (2, 0)}
PHOTONIC_GATES = {
    "Displacement": (1, 2),
    "Squeezing": (1, 2),
    "Beamsplitter": (2, 2),
    "Phaseshifter": (1, 1),
    "Kerr": (1, 1),
}


def simulator_for(circuit, cutoff, dtype):
    if circuit.is_photonic:
        return FockSimulator(circuit, cutoff, dtype)
    return StateVectorSimulator(circuit, dtype)


def compile_run(circuit, cutoff, dtype="float64"):
    simulator = simulator_for(circuit, cutoff, dtype)
    run = engine.compiled(lambda weights, x: simulator.run(simulator.prepare(weights), x))
    return lambda *arrays: engine.to_numpy(run(*(np.asarray(array, dtype) for array in arrays)))


def score_of(simulator):
    """A score [S, B] that weighs each readout, and the kept norm, differently."""

    def score(point):
        readouts, norm = simulator.run(simulator.prepare(point[0]), point[1])
        scores = norm + sum((wire + 2) * readouts[:, wire] for wire in range(readouts.shape[1]))
        return ops.sum(scores), scores

    return score


def compile_gradient(circuit, cutoff, dtype="float64"):
    score = score_of(simulator_for(circuit, cutoff, dtype))
    run = engine.compiled(lambda point: engine.gradient(score, point))
    return lambda *arrays: engine.to_numpy(run(tuple(np.asarray(a, dtype) for a in arrays)))


def draw(circuit, seeds=2, batch=3):
    rng = np.random.default_rng(0)
    scale = 0.3 if circuit.is_photonic else 2.0
    shapes = (seeds, circuit.num_weights), (seeds, max(circuit.wires, circuit.num_inputs), batch)
    return tuple(rng.normal(0, scale, shape) for shape in shapes)


def random_circuit(wires, readout, length=40):
    """Gates on any wires in any order, with constant, shared, scaled and input angles."""
    rng = np.random.default_rng(wires)
    kinds = QUBIT_GATES if readout == "z" else PHOTONIC_GATES
    gates = []
    for name in rng.choice([name for name in kinds if kinds[name][0] <= wires], length).tolist():
        width, angle_count = kinds[name]
        angles = [
            Weight(int(rng.integers(length)), rng.choice([1, 1, -0.7]))
            if rng.random() < 0.8
            else rng.normal(0, 0.3)
            for _ in range(angle_count)
        ]
        if name in ("RX", "RY", "RZ", "Displacement") and rng.random() < 0.4:
            angles[0] = Input(int(rng.integers(2 * wires)))
        gates.append(Gate(name, tuple(rng.permutation(wires)[:width].tolist()), tuple(angles)))
    return Circuit(wires, tuple(gates), readout)


def every_gate(readout):
    """Each kind of gate with weights of its own, between gates that make every angle matter."""
    weights = map(Weight, count())
    if readout == "z":
        kinds, encodings = QUBIT_GATES, [("RX", 0, ()), ("RZ", 0, ()), ("RY", 1, ())]
        mixing = [Gate("Rot", (wire,), (0.4, 0.9 + wire, 0.2)) for wire in (0, 1)]
    else:
        kinds, encodings = PHOTONIC_GATES, [("Displacement", wire, (0.7,)) for wire in (0, 1)]
        mixing = [Gate("Displacement", (wire,), (0.5, 0.3 + wire)) for wire in (0, 1)]
    gates = [Gate(name, (wire,), (Input(wire), *rest)) for name, wire, rest in encodings]
    for name, (width, angle_count) in kinds.items():
        gates.append(Gate(name, (0, 1)[:width], tuple(next(weights) for _ in range(angle_count))))
    return Circuit(2, (*mixing, *gates, *mixing), readout)


def cases(**named):
    return pytest.mark.parametrize(("circuit", "cutoff"), named.values(), ids=named)


def assert_matches_reference(circuit, cutoff, dtype, weights, inputs):
    readouts, norms = compile_run(circuit, cutoff, dtype)(weights, inputs)
    assert readouts.dtype == norms.dtype == dtype
    for seed, sample in np.ndindex(norms.shape):
        expected, norm = reference_readouts(circuit, weights[seed], inputs[seed, :, sample], cutoff)
        assert readouts[seed, :, sample] == pytest.approx(expected, abs=TOLERANCE[dtype])
        assert norms[seed, sample] == pytest.approx(norm, abs=TOLERANCE[dtype])


each_simulator = cases(
    dense=(qubit_policy(["RY"] * 2, 3), 0),
    grouped=(qubit_policy(["RX"] * 5, 2), 0),
    photonic=(qumode_policy(3, 2), 5),
)


@pytest.mark.parametrize("dtype", TOLERANCE)
@cases(
    qubits_text=(qubit_policy(["RY"] * 6, 3), 0),
    qubits_runs=(qubit_policy(["RX"] * 3, 3, varying_range=False), 0),
    qubits_random=(random_circuit(4, "z"), 0),
    qumodes_text=(qumode_policy(3, 2), 6),
    qumodes_runs=(qumode_policy(2, 3, quadrature="x"), 16),
    qumodes_random=(random_circuit(4, "p"), 5),
)
def test_readouts_match_the_reference(circuit, cutoff, dtype):
    assert_matches_reference(circuit, cutoff, dtype, *draw(circuit, batch=2))


@cases(
    one_qubit=(random_circuit(1, "z"), 0),
    three_groups=(random_circuit(9, "z", 90), 0),
    mixed_encoding_once=(qubit_policy(["RX", "RY", "RZ"], 2, reupload=False), 0),
    no_qubit_gates=(Circuit(2, (), "z"), 0),
    one_mode=(random_circuit(1, "x"), 7),
    unsqueezed_encoding_once=(qumode_policy(2, 2, reupload=False, squeezing=0), 8),
    own_inputs=(qumode_policy(2, 3, own_inputs=True), 5),
    cutoff_3=(qumode_policy(2, 1), 3),
    cutoff_48=(qumode_policy(2, 1), 48),
    only_phases=(Circuit(2, (Gate("Kerr", (1,), (Weight(0),)),), "x"), 3),
)
def test_edge_cases_match_the_reference(circuit, cutoff):
    assert_matches_reference(circuit, cutoff, "float64", *draw(circuit, seeds=1, batch=1))


def test_cutoff_2_matches_the_closed_form():
    # Piquasso cannot run a beamsplitter at this cutoff.
    gates = Gate("Displacement", (0,), (Input(0), 0.0)), Gate("Beamsplitter", (0, 1), (0.3, 0.0))
    readouts, norm = compile_run(Circuit(2, gates, "x"), 2)(np.zeros((1, 0)), [[[0.5], [0.0]]])
    assert readouts.ravel() == pytest.approx(np.exp(-0.25) * np.array([np.cos(0.3), np.sin(0.3)]))
    assert norm.item() == pytest.approx(1.25 * np.exp(-0.25))


def finite_differences(gradient, weights, inputs, step=1e-6):
    def slope(weight_shift, input_shift):
        up, down = (
            gradient(weights + s * weight_shift, inputs + s * input_shift)[1] for s in (step, -step)
        )
        return (up - down) / (2 * step)

    by_weight = [slope(shift, 0).sum(axis=1) for shift in np.eye(weights.shape[1])]
    by_input = [slope(0, shift[:, None]) for shift in np.eye(inputs.shape[1])]
    return np.stack(by_weight, axis=1), np.stack(by_input, axis=1)


@pytest.mark.tensorflow
@cases(qubits=(every_gate("z"), 0), qumodes=(every_gate("p"), 5))
def test_each_gates_gradient_at_and_around_zero(circuit, cutoff):
    values = np.array([-0.3, 0.0, 0.3])
    point = np.tile(values[:, None], circuit.num_weights), np.tile(values, (3, 2, 1))
    expected = finite_differences(exact := compile_gradient(circuit, cutoff), *point)
    assert np.abs(expected[0]).max(axis=0).min() > 1e-3
    for gradient, tolerance in (exact, 1e-7), (compile_gradient(circuit, cutoff, "float32"), 1e-4):
        for found, wanted in zip(gradient(*point)[0], expected, strict=True):
            np.testing.assert_allclose(found, wanted, atol=tolerance)


@cases(
    dense=(random_circuit(3, "z"), 0),
    three_groups=(random_circuit(9, "z", 90), 0),
    photonic=(random_circuit(4, "x"), 5),
)
def test_gradients_of_random_circuits(circuit, cutoff):
    gradient, point = compile_gradient(circuit, cutoff), draw(circuit)
    for found, wanted in zip(
        gradient(*point)[0], finite_differences(gradient, *point), strict=True
    ):
        np.testing.assert_allclose(found, wanted, atol=1e-7)


@pytest.mark.tensorflow
@each_simulator
def test_gradients_inside_a_loop_match_single_seeds(circuit, cutoff):
    score, point = score_of(simulator_for(circuit, cutoff, "float64")), draw(circuit, seeds=3)

    def one_seed(carry, row):
        gradients, _ = engine.gradient(score, tuple(leaf[None] for leaf in row))
        return carry, tuple(leaf[0] for leaf in gradients)

    looped = engine.compiled(lambda rows: engine.scan(one_seed, (), rows)[1])(point)
    together, _ = compile_gradient(circuit, cutoff)(*point)
    for found, wanted in zip(looped, together, strict=True):
        np.testing.assert_allclose(found, wanted, atol=1e-12)


@each_simulator
def test_a_batch_equals_single_calls(circuit, cutoff):
    run, (weights, inputs) = compile_run(circuit, cutoff), draw(circuit, batch=64)
    singles = [run(weights, inputs[..., [sample]]) for sample in range(64)]
    for batch in 64, circuit.wires:
        for found, *wanted in zip(run(weights, inputs[..., :batch]), *singles[:batch], strict=True):
            np.testing.assert_allclose(found, np.concatenate(wanted, axis=-1), atol=1e-12)


@pytest.mark.tensorflow
@each_simulator
def test_a_diverged_seed_leaves_the_others_alone(circuit, cutoff):
    gradient, (weights, inputs) = compile_gradient(circuit, cutoff, "float32"), draw(circuit, 3)
    healthy, _ = gradient(weights, inputs)
    weights[0] = inputs[0] = np.nan
    for found, wanted in zip(gradient(weights, inputs)[0], healthy, strict=True):
        assert np.isnan(found[0]).any()
        np.testing.assert_array_equal(found[1:], wanted[1:])


@pytest.mark.parametrize("dtype", TOLERANCE)
def test_norm_lost_to_a_displacement(dtype):
    circuit = Circuit(1, (Gate("Displacement", (0,), (Input(0), 0.0)),), "x")
    _, norm = compile_run(circuit, 4, dtype)(np.zeros((1, 0)), [[[2.0]]])
    assert norm.item() == pytest.approx(0.433, abs=5e-4)


@pytest.mark.parametrize(("name", "cutoff"), [("Displacement", 48), ("Squeezing", 8)])
def test_huge_parameters_lose_the_whole_norm(name, cutoff):
    huge = np.array([25.0, -25.0, 1000.0, -1e6])
    gates = Gate(name, (0,), (Weight(0), 0.0)), Gate("Displacement", (0,), (Input(0), 0.0))
    weights, inputs = np.append(huge, 0 * huge)[:, None], np.append(0 * huge, huge)[:, None, None]
    gradients, scores = compile_gradient(Circuit(1, gates, "x"), cutoff, "float32")(weights, inputs)
    for values in scores, *gradients:
        np.testing.assert_allclose(values, 0, atol=1e-9)


@pytest.mark.parametrize(
    ("gate", "readout", "message"),
    [
        (Gate("Kerr", (0,), (0.1,)), "z", "Kerr is not a qubit gate"),
        (Gate("RX", (0,), (0.1,)), "x", "RX is not a photonic gate"),
        (Gate("Squeezing", (0,), (Input(0), 0.0)), "x", "an input can only be"),
    ],
)
def test_unsupported_gates_are_refused(gate, readout, message):
    with pytest.raises(ValueError, match=message):
        simulator_for(Circuit(1, (gate,), readout), 4, "float32")


@each_simulator
def test_too_few_inputs_are_refused(circuit, cutoff):
    weights, inputs = draw(circuit)
    with pytest.raises(ValueError, match=f"reads {circuit.wires} inputs"):
        compile_run(circuit, cutoff)(weights, inputs[:, 1:])


@pytest.mark.parametrize(
    "name",
    [
        "fig5-cartpole-qubit-joint",
        "fig6-large-l3",
        "fig5-maze-qubit-joint",
        "fig5-cartpole-qumode-joint",
        "fig7-maze-qumode-l3",
    ],
)
def test_published_agents(published, name):
    agent = json.loads((published / "agents" / f"{name}.json").read_text())
    weights = np.array(agent["circuit_weights"])
    latents = np.array([case["latent"] for case in agent["cases"]]).T
    if agent["backend"] == "qubit":
        circuit = qubit_policy(["RX"] * len(latents), len(weights), varying_range=False)
    else:
        circuit = qumode_policy(len(latents), len(weights), quadrature="x")
    readouts, norms = compile_run(circuit, agent.get("cutoff"))(weights.reshape(1, -1), [latents])
    for case, readout, norm in zip(agent["cases"], readouts[0].T, norms[0], strict=True):
        assert readout == pytest.approx(case.get("mean_x") or case["expect_z"], abs=1e-7)
        assert norm == pytest.approx(case.get("kept_norm", 1), abs=1e-7)
