"""Scripts against the agent on its engine, and circuit files against Qiskit and Piquasso."""

import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import qrltui

ONE = "circuit.layers=1"
GATES = "U3(x0,w0,-0.3) 0; RX(x1) 1; CU3(w1,w2,-w3) 0 1; CRX(2*w4) 1 0; RY(x2) 0; CZ 0 1 # */ x q;"
PHOTONIC = ("env.id=Pendulum-v1", "circuit.backend=qumode", "autoencoder.latent=2", ONE)
SEEN = [0.3, -0.8, 0.1, 0.6]


def script_of(run, **options):
    return runpy.run_path(qrltui.export(run, "agent.py", **options).files["script"][0])


def flat(value):
    return np.hstack([*value.values()] if isinstance(value, dict) else [value]).astype(float)


def readouts_of(script, latents):
    w = script["WEIGHTS"]
    return np.array(script["circuit"](script["circuit_inputs"](latents, w), w["angles"]))


@pytest.mark.parametrize(
    "settings",
    [
        ("env.id=Odd-v0", "autoencoder.latent=3", "circuit.input_weights=true", ONE),
        (
            "env.id=qrltui/Offloading-v0",
            "env.agents=2",
            "memory.type=fastweights",
            "circuit.backend=classical",
            "autoencoder.type=mps",
        ),
        ("memory.type=lstm", "memory.size=1", "autoencoder.type=variational", ONE),
        ("search.type=sampled", "search.slots=2", "search.layouts=3", ONE),
        (*PHOTONIC, "circuit.cutoff=4"),
    ],
    ids=["spaces", "team", "lstm", "search", "photonic"],
)
def test_a_script_acts_as_the_agent_does(make_run, checks, settings):
    run = make_run(*settings)
    script, agent = script_of(run, seed=1, checkpoint="best"), qrltui.load(run, "best")
    for step, observation in enumerate(checks.observations(run, 6)):
        if step == 4 and run.config.has_memory:
            script["reset"](), agent.reset()
        for ours, theirs in ((script["outputs"], agent.outputs), (script["act"], agent.predict)):
            assert flat(ours(observation)) == pytest.approx(flat(theirs(observation, 1)), abs=2e-4)


def test_a_generated_policy_runs_on_numpy_alone(make_run):
    run = make_run("circuit.generates=true", ONE, name='"""\\ coding: rot13')
    qrltui.export(run, "agent.py")
    barred = "import sys; sys.modules.update(qrltui=None, pennylane=None, gymnasium=None)"
    code = f"{barred}; import agent; print(*agent.outputs({SEEN}))"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert [*map(float, printed.split())] == pytest.approx(qrltui.load(run).outputs(SEEN), abs=1e-5)
    assert "mapping" not in Path("agent.py").read_text()


@pytest.mark.parametrize(
    ("settings", "takes_latents"),
    [
        (("circuit.input_weights=true", "circuit.input_scale=2", "circuit.head=linear"), True),
        ((f"circuit.gates={GATES}", "circuit.input_weights=true", "circuit.head=bias"), True),
        (("circuit.ansatz=atan", "circuit.input_map=tanh", "circuit.head=parity"), False),
        (("circuit.encoding=basis", "circuit.readout_map=unit", ONE), False),
        (("circuit.input_map=arctan", "circuit.readouts=X0Y1", "circuit.head=weights"), False),
        (("circuit.input_map=range", "autoencoder.type=none", "env.normalize=false", ONE), False),
        (("circuit.encoding=amplitude", "autoencoder.latent=7", ONE), False),
    ],
)
def test_qiskit_gives_pennylanes_readouts(make_run, checks, settings, takes_latents):
    run = make_run(*settings)
    script = script_of(run)
    latents = script["latents"](SEEN)
    readouts = readouts_of(script, latents)
    files = qrltui.export(run, "out", ["qasm3", "qasm2"], observation=SEEN).files
    assert ("float[64] x" not in files["qasm3"][0].read_text()) == takes_latents
    for (path,) in files.values():
        found = checks.qiskit_readouts(path, checks.named("z", latents))
        assert found == pytest.approx(readouts, abs=1e-5)
        outputs = checks.commented_outputs(path, found)
        if run.config.circuit.head != "parity":
            outputs = np.exp(outputs) / np.exp(outputs).sum()
        assert outputs == pytest.approx(script["outputs"](SEEN), abs=1e-5)


def test_a_cell_has_a_file_for_each_circuit_or_takes_its_angles(make_run, checks):
    run = make_run("memory.type=lstm", ONE)
    script, files = script_of(run), qrltui.export(run, "cell.qasm").files["qasm3"]
    assert len(files) == 5
    wanted = script["circuit"](SEEN, script["WEIGHTS"]["angles/candidate"])
    found = checks.qiskit_readouts(Path("cell-candidate.qasm"), checks.named("z", SEEN))
    assert found == pytest.approx(wanted, abs=1e-5)

    run, angles = make_run("memory.type=fastweights", name="fast"), np.linspace(-2, 3, 18)
    (path,) = qrltui.export(run, "fast.qasm").files["qasm3"]
    found = checks.qiskit_readouts(path, checks.named("z", SEEN) | checks.named("theta", angles))
    assert found == pytest.approx(script_of(run, overwrite=True)["circuit"](SEEN, angles), abs=1e-5)


def test_blackbird_loads_back(make_run, checks):
    gates = "Displacement(x0,0.4) 0; Displacement(x1,1) 1; Squeezing(-0.2,w0) 1; Kerr(0.3) 1; "
    gates += "Beamsplitter(0.9,0.6) 0 1; Phaseshifter(0.8) 0; Beamsplitter(0.5,-1.3) 1 0"
    run = make_run(*PHOTONIC, "circuit.cutoff=4", f"circuit.gates={gates}", name="é # ħ")
    (path,) = qrltui.export(run, "agent.xbb", observation=SEEN[:3]).files["blackbird"]
    script = script_of(run)
    w = script["WEIGHTS"]
    readouts = readouts_of(script, script["encode"](script["normalize"](SEEN[:3], w), w))
    assert checks.piquasso_readouts(path) == pytest.approx(readouts, abs=1e-5)


def test_names_add_no_gates(make_run, checks):
    run = make_run("env.id=Odd-v0", "autoencoder.latent=3", ONE)
    assert script_of(run)["ACTIONS"] == list(checks.ODD_NAMES)
    for (path,) in qrltui.export(run, "out", ["qasm2", "qasm3"]).files.values():
        lines = [line for line in path.read_text("ascii").splitlines() if "rx(1)" in line]
        assert len(lines) == 1 and lines[0].startswith("//")
