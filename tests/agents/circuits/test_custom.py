"""A user's own circuit: its text, its checks and its loading."""

import math
import re
import sys
from pathlib import Path

import pytest

from qrltui.agents.circuits.ansatz import build_ansatz, measuring, pooled
from qrltui.agents.circuits.circuit import Gate, Input, Weight
from qrltui.agents.circuits.custom import load_gates, parse_gates
from qrltui.agents.circuits.gate_text import write_gate
from qrltui.agents.circuits.templates import qumode_policy
from qrltui.envs import trust
from qrltui.envs.errors import InputError

ROOT = Path(__file__).parents[3]
HEADER = "from qrltui.agents.circuits.circuit import Gate, Input, Weight\n"
SOUND = "Gate('RY', (0,), (Input(0),)), Gate('RX', (1,), (Weight(0),))"


@pytest.fixture(autouse=True)
def trusting_user():
    with trust.asking(trust.User(agrees=lambda code: True)):
        yield


def load(folder, body, name="mine:build", photonic=False):
    (folder / "mine.py").write_text(f"{HEADER}def build(wires, layers):\n    {body}\n")
    return load_gates(name, 2, 3, photonic, str(folder))


def test_typed_text():
    text = """RY(x1) 0; Rot( w0,-w1 , -pi/2 * w2 ) 1  # CZ 0 1; CZ 0 1

        CNOT  1 0;; RX(0.5*w3) 1; RZ(-1e-3) 1; RZ (pi) 0; Hadamard 0;"""
    assert parse_gates(text, 2, "z").gates == (
        Gate("RY", (0,), (Input(1),)),
        Gate("Rot", (1,), (Weight(0), Weight(1, -1), Weight(2, -math.pi / 2))),
        Gate("CNOT", (1, 0)),
        Gate("RX", (1,), (Weight(3, 0.5),)),
        Gate("RZ", (1,), (-0.001,)),
        Gate("RZ", (0,), (math.pi,)),
        Gate("Hadamard", (0,)),
    )


@pytest.mark.parametrize(
    "circuit",
    [
        measuring(pooled(build_ansatz("reup", ["hadamard"] * 12, 2, True, False)), "Y7"),
        build_ansatz("layered", ["basis"] * 3, 2, True, False),
        qumode_policy(3, 2, squeezing=1e-7 / 3),
    ],
)
def test_text_is_exact_on_a_round_trip(circuit):
    text = "; ".join(map(write_gate, circuit.gates))
    assert parse_gates(text, circuit.wires, circuit.readout).gates == circuit.gates


@pytest.mark.parametrize(
    ("text", "readout", "cause"),
    [
        ("RY(x0 0", "z", "cannot read 'RY(x0 0'"),
        ("CNOT 0, 1", "z", "cannot read 'CNOT 0, 1'"),
        ("RY(2*x0) 0", "z", "cannot read the angles"),
        ("RY(1+1) 0", "z", "cannot read the angles"),
        ("RY(pi/0) 0", "z", "cannot read the angles"),
        ("Rot(w0,,w1) 0", "z", "cannot read the angles"),
        ("Hadamard 0; CNT 0 1", "z", "gate 2, CNT 0 1: this is no qubit gate. Did you mean 'CNOT'"),
        ("Kerr(w0) 0", "z", "no qubit gate"),
        ("RY(w0) 0", "p", "no photonic gate"),
        ("AmplitudeEmbedding(x0, x1) 0 1", "z", "only the named circuits"),
        ("RY(w0)", "z", "one wire"),
        ("CZ 1 1", "z", "two different wires"),
        ("CZ 0 1 1", "z", "two different wires"),
        ("RY(w0) 2", "z", "Use 0 to 1"),
        ("Rot(w0) 0", "z", "3 angles, not 1"),
        ("RY(x200) 0", "z", "at most 100 uploads, each of one input for each wire. Use x0 to x199"),
        ("RY(w0) 0; RY(x0) 0; RY(x5) 1", "z", "value 1 in upload 2, but no gate reads upload 1"),
        ("CRX(x0) 0 1", "z", "Make it an angle of a one-wire gate"),
        ("RY(w10000) 0", "z", "at most 9999"),
        ("RY(nan) 0", "z", "finite"),
        ("RY(1e300*w0) 0", "z", "finite"),
        ("Displacement(w0, x0) 0", "x", "an input cannot stand here"),
        ("Kerr(x0) 0", "x", "an input cannot stand here"),
        ("# nothing", "z", "no angle is a weight"),
        ("RY(w0) 0", "z", "no angle is an input"),
    ],
)
def test_bad_text_is_refused(text, readout, cause):
    with pytest.raises(InputError, match=f"^circuit.gates: .*{re.escape(cause)}"):
        parse_gates(text, 2, readout)


def test_the_example_is_the_one_in_the_manual():
    text = load_gates("own_circuit:ladder", 2, 1, False, str(ROOT / "examples"))
    assert text == "# own_circuit:ladder\nRX(x0) 0\nRY(w0) 0\nRX(x1) 1\nRY(w1) 1\nCZ 0 1"
    code = (ROOT / "examples" / "own_circuit.py").read_text().split("\n\n", 1)[1]
    assert code in (ROOT / "docs" / "circuits.md").read_text()


def test_numpy_numbers_lists_and_generators_are_accepted(tmp_path):
    gate = "Gate('Displacement', [np.int64(1)], [Input(0), Weight(np.int8(layers), np.float32(2))])"
    text = load(tmp_path, f"import numpy as np; yield {gate}", photonic=True)
    assert text == "# mine:build\nDisplacement(x0, 2.0*w3) 1"


def test_an_edit_takes_effect_and_nothing_is_left_behind(tmp_path):
    path = list(sys.path)
    assert "CZ" not in load(tmp_path, f"return [{SOUND}]")
    assert "CZ" in load(tmp_path, f"return [{SOUND}, Gate('CZ', (0, 1))]")
    assert sys.path == path and "mine" not in sys.modules


def test_a_module_is_found_on_the_path(tmp_path, monkeypatch):
    (tmp_path / "shelf").mkdir()
    (tmp_path / "shelf" / "on_path.py").write_text(f"{HEADER}build = lambda n, _: [{SOUND}]")
    monkeypatch.syspath_prepend(tmp_path / "shelf")
    assert "RX(w0) 1" in load_gates("on_path:build", 2, 1, False, str(tmp_path))


@pytest.mark.parametrize(
    ("name", "body", "cause"),
    [
        ("mine.py:build", "pass", "not its file: mine:build"),
        ("mine", "pass", "write module:function"),
        ("yours:build", "pass", "no module 'yours'"),
        ("mine:built", "pass", "no function 'built'. Did you mean 'build'?"),
        ("mine:build", "import not_installed", "line 3: ModuleNotFoundError"),
        ("mine:build", "return 1 / 0", "line 3: ZeroDivisionError"),
        ("mine:build", "raise SystemExit(1)", "SystemExit"),
        ("mine:build", "return [", "SyntaxError"),
        ("mine:build", "pass", "returned None"),
        ("mine:build", "return ['RY']", "gate 1 is 'RY'"),
        ("mine:build", "return [Gate('RY', 0, Input(0))]", "tuples of wires"),
        ("mine:build", "return [Gate('RY', (0,), (Weight(0.5),))]", "tuples of wires"),
        ("mine:build", "return [Gate('RY', (0,), (1j,))]", "tuples of wires"),
        ("mine:build", "return [Gate('RY', (-1,), (0.1,))]", "Use 0 to 1"),
        ("mine:build", "return [Gate('RY', (0,), (Weight(-1),))]", "number the weights from 0"),
        ("mine:build", "while True: yield Gate('CZ', (0, 1))", "more than 10,000 gates"),
    ],
)
def test_bad_code_is_refused(tmp_path, name, body, cause):
    with pytest.raises(InputError, match=f"^circuit.custom: .*{re.escape(cause)}"):
        load(tmp_path, body, name)
