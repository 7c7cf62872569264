"""The commands that share the workbench's features and drawings."""

import json
import os
import pty
import subprocess
import sys

import numpy as np
import pytest
from typer.testing import CliRunner

from qrltui.cli import app
from qrltui.envs.errors import InputError
from qrltui.store.recordings import load_episodes


def qrltui(*arguments):
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_a_piped_replay_prints_plain_frames(make_run):
    make_run("maze", maze=True, notes=["A note."])
    output = qrltui("replay", "maze", "--recorded", "1200", "--seed", "1", "--ascii")
    assert output.startswith("maze, seed 1, recorded at step 1,000, sampled actions\n@@. .")
    assert (
        "step 4: down, reward -0.01 (probabilities: up 0.05, down 0.85, left 0.05, right 0.05)"
        in output
    )
    assert output.endswith("Return 0.940 in 7 steps.\nA note.\n")
    assert output.count("@@") == 8 and output.isascii() and "\x1b" not in output


def test_replay_as_json_and_as_a_file(make_run, tmp_path):
    make_run("pole")
    facts = json.loads(qrltui("replay", "pole", "--recorded", "last", "--json", "--save", "e.npz"))
    assert (facts["step"], facts["return"], facts["sampled"]) == (4000, 40, True)
    (saved,) = load_episodes(tmp_path / "e.npz")
    assert np.array_equal(saved.outputs, facts["outputs"])


@pytest.mark.parametrize(
    ("name", "kind", "line"),
    [
        ("dqn", "values", "step 1: down, reward -0.01 (values: left 0.05, down 0.85,"),
        ("pendulum", "actions", "step 1: torque 0.89, reward 1 (mean: torque 0.14)"),
    ],
)
def test_replay_names_its_outputs(make_run, name, kind, line):
    make_run(name)
    assert line in qrltui("replay", name, "--recorded", "last")
    assert json.loads(qrltui("replay", name, "--recorded", "last", "--json"))["output_kind"] == kind


def test_show_and_list_know_the_learner(make_run):
    make_run("a3c")
    make_run("dqn")
    output = qrltui("show", "dqn", "--view", "losses")
    assert "DQN, replay of" in output and "Epsilon" in output and "Critic loss" not in output
    assert [row["name"] for row in json.loads(qrltui("list", "--learner", "A3C", "--json"))] == [
        "a3c"
    ]
    with pytest.raises(InputError, match="Use ppo, dqn"):
        qrltui("list", "--learner", "sarsa")


def test_the_learner_flag(runs):
    assert "A3C, 8 workers" in qrltui("train", "--learner", "a3c", "--dry-run")
    assert "2 to train" in qrltui(
        "sweep", "--learner", "dqn", "--vary", "dqn.loss=huber,squared", "--dry-run"
    )
    assert "cartpole-qubit" not in qrltui("presets", "--learner", "dqn")


def test_replay_is_animated_in_a_terminal(make_run):
    make_run("pole")
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "qrltui", "replay", "pole", "--recorded", "0", "--speed", "4"]
    with subprocess.Popen(command, stdout=theirs, env=os.environ | {"TERM": "xterm"}):
        output = b""
        os.close(theirs)
        while b"in 40 steps" not in output:
            output += os.read(ours, 65536)
    os.close(ours)
    assert output.count(b"Action probabilities") > 3 and b"\x1b[1A" in output


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("replay pole --seed 9", "seeds 0 to 1"),
        ("replay pole --recorded soon", "no step"),
        ("replay pole --recorded last --best", "Drop --best"),
        ("replay pole --save nowhere/e.npz", "no folder"),
        ("show pole --view latent --seed 9", "seeds 0 to 1"),
        ("watch pole", "needs a terminal"),
        ("rename pole ../out", "inside"),
        ("delete pole", "--yes"),
        ("delete pole typo --yes", "no run 'typo'"),
    ],
)
def test_refusals_leave_the_run_alone(make_run, runs, arguments, cause):
    run = make_run("pole")
    with pytest.raises(InputError, match=cause):
        qrltui(*arguments.split())
    assert list(runs) == [run]


def test_rename_and_delete(make_run, runs):
    make_run("a")
    with make_run("busy").lock():
        qrltui("rename", "a", "group/b")
        with pytest.raises(InputError, match="still training"):
            qrltui("delete", "group/b", "busy", "--yes")
        assert [run.name for run in runs] == ["busy", "group/b"]
    qrltui("delete", "group/b", "busy", "--yes")
    assert not list(runs)


def test_overlay(make_run):
    make_run("a")
    make_run("b", settings={"circuit.layers": 5})
    assert json.loads(qrltui("overlay", "a", "b", "--json"))["differences"] == {
        "circuit.layers": ["2", "5"]
    }
    assert "* a  o b" in qrltui("overlay", "a", "b", "--ascii")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], ["steps", "RY(z0)"]),
        (["--view", "losses"], ["Critic loss"]),
        (["--view", "reconstruction"], ["rebuilt"]),
        (["--view", "latent", "--seed", "1"], ["seed 1 at step 4,000", "PC1"]),
        (["--view", "policy"], ["↑", ".14"]),
    ],
)
def test_show_draws(make_run, options, expected):
    make_run("maze", maze=True)
    output = qrltui("show", "maze", *options)
    assert all(text in output for text in expected)


def test_with_no_command_and_no_terminal_it_prints_help(runs):
    assert "watch" in qrltui()


def test_the_runs_folder_may_come_before_the_command(make_run, runs):
    make_run("pole")
    runs.folder.rename("elsewhere")
    assert "Renamed" in qrltui("--runs-dir", "elsewhere", "rename", "pole", "p")
