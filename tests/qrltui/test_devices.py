"""Training and playing on a plug-in's device, and verifying what it has trained."""

import json
import sys
from dataclasses import replace

import pytest
from typer.testing import CliRunner

import qrltui
from qrltui import control
from qrltui.agents.circuits.circuit import Weight
from qrltui.agents.circuits.statevector import StateVectorSimulator
from qrltui.agents.devices.checks import installed_devices
from qrltui.cli import app, consent
from qrltui.envs.errors import InputError, TrainingError
from qrltui.plan import make_plan
from qrltui.store.runs import Runs

SECRET = "made-up-credential-5417"
PLUG_IN = """
import pennylane as qml

executed, breaks_after = 0, None


class Mock(qml.devices.Device):
    def __init__(self, wires, token, gates=None):
        super().__init__(wires)
        self.token, self.gates = token, gates
        print("signing in with", token)

    def preprocess_transforms(self, execution_config=None):
        program = qml.CompilePipeline()
        if self.gates:
            knows = lambda op: op.name in self.gates
            program.add_transform(qml.devices.preprocess.decompose, knows, name="mock")
        return program

    def execute(self, circuits, execution_config=None):
        global executed
        executed += len(circuits)
        if breaks_after and executed > breaks_after:
            raise ConnectionError(f"the queue has dropped {self.token}")
        return qml.device("lightning.qubit", wires=self.wires).execute(circuits)
"""
TINY = {
    "learner.type": "a2c",
    "learner.num_envs": 1,
    "learner.rollout_steps": 4,
    "circuit.layers": 1,
    "env.max_steps": 20,
    "run.steps": 40,
}
MOCK = {
    "simulator.name": "pennylane:mock.device",
    "simulator.options": "token=$MOCK_LOGIN",
    "simulator.budget": 10**6,
}


@pytest.fixture(scope="module")
def plug_in(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plug-in")
    (folder / "mock_plug_in.py").write_text(PLUG_IN)
    (record := folder / "mock_plug_in-1.dist-info").mkdir()
    (record / "METADATA").write_text("Name: mock-plug-in\nVersion: 1\n")
    (record / "entry_points.txt").write_text("[pennylane.plugins]\nmock.device = mock_plug_in:Mock")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        patch.setenv("MOCK_LOGIN", SECRET)
        installed_devices.cache_clear()
        yield __import__("mock_plug_in")
    installed_devices.cache_clear()
    del sys.modules["mock_plug_in"]


@pytest.fixture(scope="module")
def story(plug_in, tmp_path_factory):
    """A run whose device fails in its third update, resumed until its budget ends."""
    folder = tmp_path_factory.mktemp("runs")
    each = make_plan(TINY | MOCK).update_executions
    plug_in.breaks_after = 2 * each
    with pytest.raises(TrainingError) as error:
        qrltui.train(TINY | MOCK | {"simulator.budget": 5 * each}, name="a", runs_dir=folder)
    run, plug_in.breaks_after = Runs(folder).find("a"), None
    failed = run.status
    qrltui.resume(run)
    return run, each, str(error.value), failed, plug_in.executed


@pytest.mark.tensorflow
def test_a_device_error_is_one_message_and_the_run_resumes(story):
    run, _, message, failed, _ = story
    cause = "pennylane:mock.device failed: ConnectionError: the queue has dropped $MOCK_LOGIN."
    assert message == f"'a' failed. {cause}"
    assert (failed.state, failed.steps) == ("failed", 8) and run.status.steps > 8
    assert "Traceback" not in run.log_path.read_text()


@pytest.mark.tensorflow
def test_the_count_is_true_and_stays_within_the_budget(story):
    run, each, _, _, executed = story
    assert run.status.state == "stopped" and "Raise simulator.budget" in run.status.message
    assert run.status.executions == executed
    assert 4 * each < executed <= 5 * each
    # Part of one more update was lost in the failure.
    updates = run.status.steps // 4
    assert 0.85 * updates * each < executed <= (updates + 1) * each
    with pytest.raises(InputError, match="budget"):
        control.resumed_plan(run, {})
    assert control.resumed_plan(run, {"simulator.budget": 6 * each})


def test_a_plug_in_without_a_budget_neither_plays_nor_resumes(story, plug_in):
    before, unlimited = plug_in.executed, MOCK | {"simulator.budget": 0}
    for call in (qrltui.load, qrltui.resume):
        with pytest.raises(InputError, match="may charge"):
            call(story[0], settings=unlimited)
    assert plug_in.executed == before


def test_no_file_holds_the_credential(story):
    files = [path for path in story[0].path.rglob("*") if path.is_file()]
    assert len(files) > 5 and not any(SECRET.encode() in path.read_bytes() for path in files)


def test_a_runs_device_is_used_only_when_asked_for(story, plug_in, monkeypatch):
    run, before = story[0], plug_in.executed
    assert qrltui.load(run).plan.config.simulator.name == "compiled"
    monkeypatch.setattr(consent, "_has_keyboard", lambda: True)
    asked = CliRunner().invoke(app, ["resume", str(run.path), "--budget", "9999"], input="n\n")
    assert "MOCK_LOGIN" in asked.output and asked.exit_code == 1
    assert plug_in.executed == before


def test_playing_executes_only_the_steps_that_count(story, capsys):
    result = qrltui.load(story[0], settings=MOCK).evaluate(3)
    assert result["executions"] == round(3 * result["seeds"][0]["mean_length"])
    assert "signing in with $MOCK_LOGIN" in capsys.readouterr().out


def test_an_unsupported_gate_and_a_spent_budget_are_one_message(story):
    limited = MOCK | {"simulator.options": "token=$MOCK_LOGIN gates=RZ"}
    with pytest.raises(TrainingError, match=r"mock.device failed: .*RY.* not supported"):
        qrltui.load(story[0], settings=limited).predict([0.0] * 4)
    agent = qrltui.load(story[0], settings=MOCK | {"simulator.budget": 1})
    agent.predict([0.0] * 4)
    with pytest.raises(TrainingError, match="exceed the budget of 1"):
        agent.predict([0.1] * 4)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"simulator.name": "pennylane:absent.device"}, "Install its plug-in"),
        ({"simulator.name": "qiskit"}, "pennylane:DEVICE"),
        ({"simulator.name": "piquasso"}, "this agent has qubits"),
        ({"simulator.name": "compiled"}, "no use"),
        ({"circuit.backend": "qumode"}, "Use piquasso"),
        ({"circuit.backend": "classical"}, "no circuit"),
        ({"simulator.budget": 0}, "may charge for each circuit"),
        ({"simulator.budget": 3}, "an update may take"),
        ({"simulator.options": "token=$NOT_EXPORTED"}, "NOT_EXPORTED is not set"),
        ({"simulator.options": f"api_key={SECRET}"}, "looks like a credential"),
        ({"simulator.options": f"url=https://me:{SECRET}@localhost"}, "looks like a credential"),
        ({"simulator.options": SECRET}, "KEY=VALUE"),
    ],
)
def test_refusals(plug_in, changes, message):
    with pytest.raises(InputError, match=message) as error:
        make_plan(TINY | MOCK | changes)
    assert SECRET not in str(error.value)


@pytest.mark.tensorflow
def test_verify_agrees_until_a_gates_sign_is_changed(story, monkeypatch):
    run, made = story[0], StateVectorSimulator.__init__
    report = qrltui.verify(run, observations=4)
    assert report["agrees"] and 0 < report["max_error"] < 1e-5

    def with_wrong_sign(self, circuit, *others):
        gates = list(circuit.gates)
        at = next(index for index, gate in enumerate(gates) if gate.name == "Rot")
        a, b, c = gates[at].angles
        gates[at] = replace(gates[at], angles=(a, Weight(b.index, -1.0), c))
        made(self, replace(circuit, gates=tuple(gates)), *others)

    monkeypatch.setattr(StateVectorSimulator, "__init__", with_wrong_sign)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    done = CliRunner().invoke(app, ["verify", str(run.path), "--observations", "4", "--json"])
    assert isinstance(done.exception, TrainingError) and "disagree" in str(done.exception)
    assert json.loads(done.stdout)["max_error"] > 1e-2
