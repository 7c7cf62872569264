"""The named circuits against PennyLane programs that share no code with them."""

from dataclasses import dataclass, replace

import numpy as np
import pennylane as qml
import pytest
from keras import ops

from qrltui.agents import engine
from qrltui.agents.circuits.ansatz import ANSATZES, build_ansatz, measuring, pooled
from qrltui.agents.circuits.encoding import ENCODINGS
from qrltui.agents.circuits.reference import reference_readouts
from qrltui.agents.circuits.stages import GROUP_SIZE, sort_into_stages
from qrltui.agents.circuits.statevector import StateVectorSimulator
from qrltui.agents.circuits.templates import qumode_policy
from qrltui.envs.errors import InputError

LAYERS = {
    "layered": "encode Rot varying",
    "layered-near": "encode Rot ring",
    "atan": "encode ring ring2 Rot",
    "brick": "encode brick Y",
    "reup": "XYZ cz encode",
    "chain": "encode chain Rot",
    "ring": "encode ring Rot",
    "cz": "encode YZ cz",
    "xyz": "encode chain XYZ",
}
TURNS = {"X": qml.RX, "Y": qml.RY, "Z": qml.RZ}


@dataclass
class Case:
    name: str
    encoding: list
    reupload: bool = True
    own_inputs: bool = False
    amplitudes: int = 0
    pooling: bool = False
    readouts: str = ""
    layers: int = 2

    def circuit(self):
        circuit = build_ansatz(
            self.name, self.encoding, self.layers, self.reupload, self.own_inputs, self.amplitudes
        )
        circuit = pooled(circuit) if self.pooling else circuit
        return measuring(circuit, self.readouts) if self.readouts else circuit

    def draw(self, seeds, batch):
        circuit, rng = self.circuit(), np.random.default_rng(0)
        inputs = rng.normal(size=(seeds, circuit.num_inputs, batch))
        if self.amplitudes:
            inputs /= np.linalg.norm(inputs, axis=1, keepdims=True)
        return rng.normal(size=(seeds, circuit.num_weights)), inputs

    def on_pennylane(self, weights, inputs):
        n, unused = len(self.encoding), list(weights)

        @qml.qnode(qml.device("default.qubit", wires=n))
        def program():
            if self.amplitudes:
                qml.StatePrep(np.pad(inputs, (0, 2**n - len(inputs))), range(n))
            for layer in range(self.layers):
                for word in LAYERS[self.name].split():
                    if word != "encode":
                        apply(word, n, layer, unused)
                    elif not self.amplitudes and (self.reupload or layer == 0):
                        stride = self.own_inputs * n * (1 + ("atan" in self.encoding))
                        encode(self.encoding, inputs[layer * stride :])
            if self.name == "reup":
                apply("XYZ", n, 0, unused)
            for source in range(n // 2 * self.pooling):
                pool(source, source + n // 2, np.pi * np.array([unused.pop(0) for _ in range(6)]))
            words = self.readouts.upper().replace(",", " ").split()
            words = words or [f"Z{wire}" for wire in range(n // 2 * self.pooling, n)]
            products = [dict(zip(map(int, w[1::2]), w[::2], strict=True)) for w in words]
            return [qml.expval(qml.pauli.PauliWord(product).operation()) for product in products]

        readouts = program()
        assert not unused
        return np.array(readouts)


def apply(word, n, layer, unused):
    chain = [(i, i + 1) for i in range(n - 1)]
    ring = [*chain, (n - 1, 0)] if n > 1 else []
    pairs = {
        "chain": chain,
        "ring": ring,
        "cz": chain if n == 2 else ring,
        "ring2": [(i, (i + 2) % n) for i in range(n) if n >= 3],
        "brick": [(i, i + 1) for i in (*range(0, n - 1, 2), *range(1, n - 1, 2))],
        "varying": [(i, (i + layer % (n - 1) + 1) % n) for i in range(n) if n > 1],
    }
    if word in pairs:
        for pair in pairs[word]:
            (qml.CZ if word == "cz" else qml.CNOT)(pair)
        return
    for wire in range(n):
        for axis in "ZYZ" if word == "Rot" else word:
            TURNS[axis](unused.pop(0), wire)


def encode(encoding, inputs):
    for wire, name in enumerate(encoding):
        if name in ("hadamard", "atan"):
            qml.Hadamard(wire)
        for axis in {"hadamard": "Y", "atan": "Y", "basis": "XZ"}.get(name, name[1]):
            TURNS[axis](inputs[wire], wire)
        if name == "atan":
            qml.RZ(inputs[len(encoding) + wire], wire)


def pool(source, sink, angles):
    def turn(wire, three):
        for gate, angle in zip(TURNS.values(), three, strict=True):
            gate(angle, wire)

    turn(source, angles[:3])
    turn(sink, angles[3:])
    qml.CNOT((source, sink))
    qml.adjoint(turn)(sink, angles[3:])


def every_case(name, wires):
    for number, encoding in enumerate(ENCODINGS):
        yield Case(
            name,
            [encoding] * wires,
            reupload=(number + wires) % 3 > 0,
            own_inputs=(number + wires) % 3 > 1,
            amplitudes=2**wires - wires % 2 if encoding == "amplitude" else 0,
            pooling=wires % 2 == 0 and number % 2 == 0,
            readouts=f"X{wires - 1}" if number == 3 else "",
        )


@pytest.mark.parametrize("name", ANSATZES)
def test_the_gates_of_every_encoding_and_width(name):
    for wires in range(1, GROUP_SIZE + 2):
        for case in every_case(name, wires):
            weights, inputs = (values.ravel() for values in case.draw(1, 1))
            found, _ = reference_readouts(case.circuit(), weights, inputs, 0)
            assert found == pytest.approx(case.on_pennylane(weights, inputs), abs=1e-9), case


# Compiling is slow, so these cover each circuit, encoding, ending and width at least once.
SIMULATED = {
    "one qubit": Case("layered", ["atan"], own_inputs=True, readouts="y0"),
    "few amplitudes": Case("chain", ["amplitude"] * 2, amplitudes=3, readouts="X0Y1 y1"),
    "mixed": Case("layered-near", ["RZ", "atan", "RY"], own_inputs=True, readouts="x0 y1, z2"),
    "pooled": Case("xyz", ["basis"] * 4, reupload=False, pooling=True),
    "products": Case("cz", ["RX"] * 4, own_inputs=True, readouts="Z0Z1 Z2Z3"),
    "two rings": Case("atan", ["atan"] * 3, reupload=False),
    "brick": Case("brick", ["hadamard"] * 4, reupload=False),
    "grouped signs": Case("reup", ["RX"] * 5, own_inputs=True, readouts="Z0X4Y2 Z1"),
    "grouped amplitudes": Case("ring", ["amplitude"] * 5, amplitudes=19),
}
DIFFERENTIATED = ("few amplitudes", "pooled", "products", "grouped signs", "grouped amplitudes")


@pytest.mark.parametrize("label", SIMULATED)
def test_the_simulator_and_its_gradients(label):
    case = SIMULATED[label]
    simulator, point = StateVectorSimulator(case.circuit(), "float64"), case.draw(2, 3)
    rng = np.random.default_rng(1)
    shares = rng.normal(size=(2, case.circuit().num_readouts, 3))

    def score(point):
        readouts, _ = simulator.run(simulator.prepare(point[0]), point[1])
        return ops.sum(readouts * shares), readouts

    is_differentiated = label in DIFFERENTIATED
    run = engine.compiled((lambda at: engine.gradient(score, at)) if is_differentiated else score)
    gradients, readouts = engine.to_numpy(run(point))
    for seed, sample in np.ndindex(2, 3):
        expected = case.on_pennylane(point[0][seed], point[1][seed, :, sample])
        assert readouts[seed, :, sample] == pytest.approx(expected, abs=1e-9)
    if not is_differentiated:
        return
    for values, gradient in zip(point, gradients, strict=True):
        assert np.abs(gradient).max() > 0.01
        for place in np.ndindex(values.shape):
            scores, middle = [], values[place]
            for step in 1e-6, -1e-6:
                values[place] = middle + step
                scores.append(np.sum(np.asarray(run(point)[1]) * shares))
            values[place] = middle
            assert gradient[place] == pytest.approx((scores[0] - scores[1]) / 2e-6, abs=1e-7)


def usual(name, wires, layers, own_inputs=False):
    ansatz = ANSATZES[name]
    return build_ansatz(name, [ansatz.encoding] * wires, layers, ansatz.reupload, own_inputs)


@pytest.mark.parametrize(
    ("name", "wires", "layers", "weights", "inputs"),
    [
        ("layered", 4, 3, 36, 12),
        ("layered-near", 4, 3, 36, 12),
        ("atan", 8, 2, 48, 16),
        ("brick", 8, 2, 16, 8),
        ("reup", 4, 5, 72, 20),
        ("chain", 4, 2, 24, 4),
        ("ring", 4, 2, 24, 4),
        ("cz", 4, 5, 40, 20),
        ("xyz", 4, 3, 36, 4),
    ],
)
def test_counts_of_the_usual_forms(name, wires, layers, weights, inputs):
    circuit = usual(name, wires, layers, own_inputs=True)
    assert (circuit.num_weights, circuit.num_inputs) == (weights, inputs)


def test_pooling_adds_six_weights_for_each_pair():
    circuit = pooled(usual("xyz", 4, 3))
    assert (circuit.num_weights, circuit.observables) == (48, ((2,), (3,)))


@pytest.mark.parametrize(
    ("circuit", "rounds"),
    [
        (usual("layered", 6, 5), 5),
        (usual("cz", 6, 5), 5),
        (usual("reup", 6, 5), 6),
        (measuring(usual("reup", 6, 5), "X0 Y1"), 6),
        (usual("atan", 6, 5), 7),
    ],
)
def test_a_layer_is_one_round(circuit, rounds):
    assert len(sort_into_stages(circuit).input_index) == rounds


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Z0 X0Z1", "qubit 0 is read as both Z and X"),
        ("Z0Z3", "Use 0 to 2"),
        ("Z1z1", "names a qubit twice"),
        *((text, "cannot read") for text in ("", " ,", "Z", "ZZ0", "Z0*Z1", "Z-1", "A0", "0")),
    ],
)
def test_bad_readouts_are_refused(text, cause):
    with pytest.raises(InputError, match=f"^circuit.readouts: .*{cause}"):
        measuring(usual("ring", 3, 1), text)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (Case("ring", ["RX"] * 3, pooling=True).circuit, "pooling: .*even number, not 3"),
        (lambda: pooled(qumode_policy(2, 1)), "pooling: .*photonic"),
        (lambda: measuring(qumode_policy(2, 1), "Z0"), "readouts: .*photonic"),
        (Case("rung", ["RX"]).circuit, "ansatz: .*'rung'"),
        (Case("ring", ["RW"]).circuit, "encoding: .*'RW'"),
        (Case("ring", ["amplitude", "RX"], amplitudes=2).circuit, "encoding: .*all the qubits"),
        (Case("ring", ["amplitude"] * 2, amplitudes=5).circuit, "encoding: .*1 to 4"),
    ],
)
def test_impossible_circuits_are_refused(build, message):
    with pytest.raises(InputError, match=f"^circuit.{message}"):
        build()


def test_amplitudes_are_embedded_only_at_the_start():
    circuit = Case("ring", ["amplitude"] * 2, amplitudes=4).circuit()
    with pytest.raises(ValueError, match="embedded first"):
        StateVectorSimulator(replace(circuit, gates=circuit.gates[::-1]), "float32")
