"""Every row of docs/limits.md: its figure is accepted, and the next one up is refused."""

import gzip
import os
import re
from pathlib import Path

import pytest

from qrltui.agents.circuits.circuit import Circuit
from qrltui.agents.noise.limits import is_within_limit
from qrltui.analysis import spreadsheet
from qrltui.config import read_toml, validate
from qrltui.envs.errors import InputError
from qrltui.envs.layout import read_layout
from qrltui.envs.target import read_target
from qrltui.plan import Plan, make_plan
from qrltui.sweeps.axes import parse_axes
from qrltui.sweeps.search import Search

PAGE = (Path(__file__).parents[2] / "docs" / "limits.md").read_text()
ROWS = re.findall(r"^\| (.+) \| `([^`]+)`.* \| ([\d,]+) \|$", PAGE, re.MULTILINE)
NETWORK = {"circuit.backend": "classical", "circuit.hidden": [2]}
AMPLITUDES = NETWORK | {"circuit.encoding": "amplitude"}
MAZE, CUED = ({"env.id": f"qrltui/{name}-v0"} for name in ("Maze", "CuedMaze"))
LOSSY = {"circuit.backend": "qumode", "circuit.layers": 1, "noise.photon_loss": 0.1}


def plan(choices):
    return make_plan({"run.memory_gb": 1e9} | choices)


def gates(text):
    return plan({"circuit.gates": f"RY(x0) 0; RY(w0) 0; {text}"})


def padded(name, text, size):
    Path(name).write_text(text.ljust(size, "\n"))
    return name


def cued_room(states):
    """128 targets that do not touch, and as many open cells as it takes."""
    text = ((".T" * 16 + "." * 32) * 8).replace(".", "S", 1).ljust(-(-states // 128), ".")
    rows = [text[at : at + 32].ljust(32, "#") for at in range(0, len(text), 32)]
    return plan(CUED | {"env.layout": rows})


def lossy(states):
    """One mode has as many states as its cutoff, but no setting gives a cutoff that high."""
    if not is_within_limit(Circuit(1, (), "p"), states):
        plan(LOSSY | {"circuit.cutoff": 32})


def data_file(percent):
    Path("a.csv.gz").write_bytes(gzip.compress(b"1" * percent * 10))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(spreadsheet, "total_memory", lambda: 1000)
        spreadsheet.read_text(Path("a.csv.gz"))


def minigrid(size):
    validate({"env.id": "MiniGrid-Empty-5x5-v0", "env.kwargs.size": size})


# By the start of a row. Any other row is the plain range of its setting.
TRIALS = {
    "Qubits or modes": lambda n: plan({"autoencoder.latent": n, "circuit.layers": 1}),
    "Values encoded": lambda n: plan(AMPLITUDES | {"autoencoder.latent": n}),
    "Qubits with": lambda n: plan({"autoencoder.latent": n, "noise.damping": 0.1}),
    "Fock states": lossy,
    "Gates of": lambda n: gates("RZ(w0) 0;" * (n - 2)),
    "Weights of": lambda n: gates(f"RZ(w{n - 1}) 0"),
    "Uploads of": lambda n: gates(";".join(f"RY(x{2 * upload}) 0" for upload in range(n))),
    "Blocks of": lambda n: plan({"circuit.genome": "2" * n}),
    "Hidden layers": lambda n: plan({"critic.hidden": [1] * n}),
    "Units or": lambda n: plan({"critic.hidden": [n]}),
    "Steps of a rollout": lambda n: plan({"learner.type": "evolution", "env.max_steps": n}),
    "Cells along": lambda n: plan(MAZE | {"env.layout": "ST".ljust(n, ".") + "/" + "." * n}),
    "Targets times": cued_room,
    "Agents of": lambda n: plan({"env.id": "qrltui/Drones-v0", "env.agents": n}),
    "Qubits of a target": lambda n: read_target(f"ghz{n}"),
    "Radio": lambda n: plan(NETWORK | {"env.id": "qrltui/Radio-v0", "env.kwargs.channels": n}),
    "Recall": lambda n: plan({"env.id": "qrltui/Recall-v0", "env.kwargs.delay": n}),
    "A side or a count": minigrid,
    "Variants": lambda n: Search(axes=parse_axes([f"run.seed=int:1:{n}"])).points(),
    "Bytes of a config": lambda n: read_toml(Path(padded("a.toml", "#".ljust(n - 1), n))),
    "Bytes of a maze": lambda n: read_layout(padded("a.txt", "ST".ljust(n - 1), n)),
    "Bytes of a target": lambda n: read_target(padded("a.txt", "bell", n)),
    "A CSV": data_file,
}


def test_the_page_has_every_limit_that_is_tried_here():
    assert all(any(what.startswith(start) for what, _, _ in ROWS) for start in TRIALS)
    assert len(ROWS) == PAGE.count("\n| ") - 1


@pytest.mark.parametrize(("what", "key", "figure"), ROWS, ids=[row[0] for row in ROWS])
def test_a_stated_limit_is_the_real_one(what, key, figure, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    own = [trial for start, trial in TRIALS.items() if what.startswith(start)]
    trial = own[0] if own else lambda n: validate({key: n})
    most = int(figure.replace(",", ""))
    trial(most)
    with pytest.raises(InputError):
        trial(most + 1)


@pytest.mark.parametrize(
    "choices",
    [
        {"circuit.backend": "qumode", "autoencoder.latent": 40, "circuit.layers": 200},
        {"search.type": "sampled", "autoencoder.latent": 40, "circuit.layers": 200},
        {"circuit.encoding": "amplitude", "autoencoder.latent": 2**39},
        {"circuit.encoding": "amplitude", "env.id": "qrltui/Builder-v0", "env.target": "ghz6"},
        {"circuit.encoding": "amplitude", "autoencoder.latent": 2**16, "circuit.backend": "qumode"},
        {"circuit.encoding": "amplitude", "autoencoder.latent": 2**16, "circuit.genome": "123"},
    ],
)
def test_a_hopeless_circuit_is_refused_before_its_gates_are_listed(choices, monkeypatch):
    monkeypatch.setattr("qrltui.plan.with_circuit_built", None)
    with pytest.raises(InputError, match=r"autoencoder\.latent"):
        make_plan(choices | {"run.memory_gb": 50})


@pytest.mark.parametrize(
    "choices",
    [
        {"autoencoder.mode": "hot", "pretrain.observations": 10**6, "run.seeds": 512},
        {"env.id": "Blackjack-v1", "learner.num_envs": 2**16, "learner.rollout_steps": 1}
        | {"run.seeds": 64},
    ],
    ids=["pretraining data", "environments on the host"],
)
def test_memory_counts_what_lies_outside_the_step(choices):
    with pytest.raises(InputError, match="seeds need about"):
        make_plan(choices | {"run.memory_gb": 10})


@pytest.mark.parametrize("key", ["autoencoder.latent", "autoencoder.parts.cue.latent"])
def test_an_edited_runs_wires_are_not_listed(key):
    sound = make_plan(CUED)
    with pytest.raises(InputError, match="autoencoder"):
        Plan.of(validate(sound.config.as_choices() | {key: 10**11}), sound.task)


def test_settings_too_large_to_read_back_make_no_run(monkeypatch):
    monkeypatch.setattr("qrltui.plan.LARGEST_FILE", 10_000)
    with pytest.raises(InputError, match="10,000 bytes"):
        gates("RZ(w0) 0;" * 1000)


def test_memory_counts_a_large_mazes_pictures():
    rows = ["ST".ljust(32, "."), *["." * 32] * 31]
    with pytest.raises(InputError, match="memory"):
        make_plan(MAZE | {"env.layout": rows, "run.memory_gb": 8})


def test_a_batch_through_wide_layers_is_split():
    batch = {"learner.num_envs": 2**14, "learner.minibatch": 2**20, "run.memory_gb": 8}
    assert make_plan(batch).footprint().rows == 2**20
    assert make_plan(batch | {"critic.hidden": [4096]}).footprint().rows < 2**19


@pytest.mark.parametrize("read", [read_toml, spreadsheet.read_text, lambda p: read_layout(str(p))])
def test_a_pipe_is_not_waited_for(read, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="not a regular file"):
        read(tmp_path / "pipe")


def test_a_minigrid_level_with_no_room_is_refused(monkeypatch):
    pytest.importorskip("minigrid")
    monkeypatch.setattr("qrltui.envs.minigrid._MOST_DRAWS", 1000)
    with pytest.raises(InputError, match="no room"):
        make_plan({"env.id": "MiniGrid-Empty-Random-5x5-v0", "env.kwargs.size": 3})
