"""Finding a sweep again, and what to do next with it."""

import shlex
import time
from pathlib import Path

import pytest

from qrltui.cli import app
from qrltui.envs.errors import InputError
from qrltui.plan import make_plan
from qrltui.sweeps.search import read_search
from qrltui.sweeps.sweep import plan_sweep


@pytest.fixture
def ended(make_sweep, pretend):
    def end(state):
        return pretend(make_sweep("circuit.layers=1,2"), lambda n: (state, [[n] * 100] * 2))

    return end


def test_a_file_with_other_flags_names_the_sweep_that_it_started(runs, sweep_command, capsys):
    Path("night.toml").write_text("[sweep.vary]\ncircuit.layers = [1, 2]\n")
    plan_sweep(read_search("night.toml"), runs, stem="night").make_jobs({})
    with pytest.raises(InputError, match="'night' was started with other flags"):
        sweep_command("night.toml", "--steps", "4k", "--report")
    app(["sweep", "night.toml", "--steps", "4k", "--dry-run"], standalone_mode=False)
    assert "a new sweep, 'night-2'" in " ".join(capsys.readouterr().err.split())


def test_the_report_ends_with_a_command_for_fresh_seeds(ended, sweep_command, runs):
    ended("finished")
    line = sweep_command("s", "--report").partition("To confirm it: ")[2]
    winner = str(runs.find("s/2").path)
    assert shlex.split(line)[1:6] == ["train", winner, "--seed", "2", "--name=s-confirmed"]


def test_a_killed_sweep_says_why_when_and_how_to_go_on(ended, sweep_command, runs):
    ended("running")
    moment = time.strftime("%H:%M", time.localtime(runs.find("s/1").stored_status().updated))
    report = " ".join(sweep_command("s", "--report").split())
    assert "without notice. It was last heard of" in report and f"at {moment}." in report
    with pytest.raises(InputError, match="To go on: qrltui sweep s"):
        app(["resume", "s"], standalone_mode=False)


def test_only_a_sweeps_runs_are_found_by_number(ended, runs):
    sweep = ended("finished")
    assert runs.find("s/2").name == runs.find("s/02").name == sweep.name_of(sweep.variants[1])
    with runs.creating("group/1_old", make_plan({})):
        pass
    for name in ("s/3", "s/0", "group/1"):
        with pytest.raises(InputError, match="there is no run"):
            runs.find(name)
