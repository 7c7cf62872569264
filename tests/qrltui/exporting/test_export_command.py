"""The command: its files, its pictures and its refusals."""

import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import qrltui
from qrltui.cli import consent
from qrltui.store.recordings import Episode, save_episodes


def record(run, steps=4):
    """The cart drives from left to right."""
    observations = np.linspace([-2, 0, 0, 0], [2, 0, 0, 0], steps + 1)
    pairs, actions = np.full((steps, 2), 0.5), np.zeros(steps, int)
    episode = Episode(0, 200, True, observations, actions, np.ones(steps), pairs, pairs, pairs)
    save_episodes(run.recording_path(), [episode])


def test_everything_but_a_new_episode_needs_no_engine(make_run):
    record(make_run())
    code = """
import sys
from qrltui.cli import app
app(["export", "run", "--recorded", "--json"], standalone_mode=False)
assert not {"keras", "tensorflow", "jax", "pennylane", "piquasso", "pygame"} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    assert list(report["files"]) == ["qasm3", "qasm2", "script", "svg", "pdf", "gif"]
    assert list(report["skipped"]) == ["blackbird", "csv", "losses", "tensorboard"]
    assert {Path(path) for (path,) in report["files"].values()} == set(Path("run-export").iterdir())
    assert "Observation, flat: [0.0, 0.0," in Path("run-export/observation.qasm").read_text()
    assert Path("run-export/circuit.pdf").read_bytes().startswith(b"%PDF")

    with Image.open("run-export/episode.gif") as gif:
        places = []
        for frame in range(gif.n_frames):
            gif.seek(frame)
            red, _, blue = np.array(gif.convert("RGB"), int)[: gif.height * 3 // 4].T
            places.append(np.nonzero(blue - red > 50)[0].mean() / gif.width)
    assert places == pytest.approx([0.15, 0.5, 0.85], abs=0.06)


def test_a_figure_has_every_gate_and_names_as_text(make_run):
    qrltui.export(make_run("env.id=Odd-v0", "autoencoder.latent=3", "circuit.layers=5"), "a.svg")
    texts = [node.text for node in ElementTree.parse("a.svg").iterfind(".//{*}text")]
    assert (texts.count("Rot"), texts.count("RY"), texts.count("z₂")) == (15, 15, 5)
    assert '"""; import os #' in texts and any(one.startswith("x $a^$ <b>&") for one in texts)


@pytest.mark.parametrize(
    ("settings", "words", "said"),
    [
        ("", "-f qsam3", "Did you mean 'qasm3'"),
        ("", "-o a.png", "names no format"),
        ("", "-o a.pdf -f svg", "End it with .svg"),
        ("", "-o a.pdf -f svg,pdf", "Name a folder"),
        ("", "-o nowhere/a.py", "no folder nowhere"),
        ("", "-o runs/run", "the run's own folder"),
        ("", "-o runs/run/task.json/", "is a file"),
        ("", "--seed 2", "seeds 0 to 1"),
        ("", "-f blackbird", "this one has qubits"),
        ("", "-f csv", "finished no episode"),
        ("", "-f script --sample", "only for gif"),
        ("", "--recorded", "no recordings"),
        ("", "-f qasm3 --observation 1,2,3,4", "only qasm2 and blackbird"),
        ("", "--observation 1,2,3", "expected 4 finite numbers"),
        ("", "-o a.qasm --observation 1,2,3,nan", "expected 4 finite numbers"),
        ("", "-o a.qasm --observation left", "cannot read it"),
        ("", "-o a.qasm --observation none.npy", "cannot read it"),
        ("env.id=qrltui/FrozenLake-v0", "-o a.qasm --observation=-1", "from 0 to 15"),
        ("env.id=qrltui/Offloading-v0", "-o a.qasm --observation 1", "a team takes a dict"),
        ("circuit.backend=classical", "-o a.svg", "no circuit"),
        ("circuit.backend=qumode", "-o a.qasm", "photonic"),
        ("memory.type=lstm", "-f qasm2", "with memory"),
    ],
)
def test_a_refusal_writes_nothing(make_run, command, tmp_path, settings, words, said):
    make_run(*settings.split())
    before = set(tmp_path.rglob("*"))
    status, _, errors = command(f"run {words}")
    assert status == 2 and said in errors
    assert set(tmp_path.rglob("*")) == before


def test_one_file_in_the_way_stops_them_all(make_run, command):
    make_run("env.id=qrltui/Offloading-v0", "env.agents=2")
    Path("team-actor1.qasm").write_text("mine")
    assert "team-actor1.qasm already exists" in command("run -o team.qasm")[2]
    assert [path.read_text() for path in Path().glob("*.qasm")] == ["mine"]
    assert command("run -o team.qasm --force")[0] == 0
    assert Path("team-actor1.qasm").read_text().startswith("OPENQASM 3")


def test_a_runs_own_module_is_imported_only_after_a_yes(make_run, command, monkeypatch, tmp_path):
    config = make_run().path / "config.toml"
    config.write_text(config.read_text().replace("CartPole-v1", "theirs:CartPole-v1"))
    Path("theirs.py").write_text("open('imported', 'w').close()")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(consent, "_has_keyboard", lambda: True)
    monkeypatch.setattr("typer.confirm", lambda *_, **__: sys.exit(1))
    assert command("run -f qasm3")[0] == 0
    assert [command(f"run -f {name}")[0] for name in ("script", "qasm2", "gif")] == [1, 1, 1]
    assert not Path("imported").exists()


def test_a_damaged_checkpoint_is_replaced_by_the_one_before(make_run, command, caplog):
    run = make_run()
    assert command("run -o whole.qasm")[0] == 0
    run.checkpoint_path().rename(run.checkpoint_path("previous"))
    run.checkpoint_path().write_bytes(b"PK")
    assert command("run -o mended.qasm")[0] == 0
    whole = Path("whole.qasm").read_text()
    assert Path("mended.qasm").read_text() == whole.replace("latest", "previous") != whole
    assert "so this is the previous one" in caplog.text
