import json
import re
import shlex
from collections import Counter
from pathlib import Path

import pytest

from qrltui.envs.errors import InputError
from qrltui.sweeps.axes import make_axis, parse_axes
from qrltui.sweeps.search import Search, read_search
from qrltui.sweeps.sweep import plan_sweep

RATES = "learner.learning_rate=0.001,0.01"


@pytest.mark.parametrize(
    ("key", "text", "values"),
    [
        ("circuit.layers", "1, 2,5", [1, 2, 5]),
        ("circuit.layers", "[1,2]", [1, 2]),
        ("circuit.layers", "int:2:4", [2, 3, 4]),
        ("run.steps", "10k,1M", [10_000, 1_000_000]),
        ("learner.minibatch", "log:16:128:4", [16, 32, 64, 128]),
        ("learner.learning_rate", "log:1e-4:1e-1:4", [1e-4, 1e-3, 1e-2, 1e-1]),
        ("learner.gamma", "uniform:0.99:0.999:3", [0.99, 0.9945, 0.999]),
        ("critic.hidden", "[8],[16, 16],[]", [[8], [16, 16], []]),
        ("circuit.reupload", "true,false", [True, False]),
        ("env.id", 'log:Mine-v0,"a,b"', ["log:Mine-v0", "a,b"]),
    ],
)
def test_values(key, text, values):
    assert make_axis(key, text).grid_values() == values


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--vary layers=1,2", "Did you mean 'circuit.layers'"),
        ("--vary circuit.layers", "has no values"),
        ("--vary circuit.layers=", "needs from 1"),
        ("--vary circuit.layers=1,,2", "spare comma"),
        ("--vary circuit.layers=1,1", "twice"),
        ("--vary circuit.layers=1..3", "int:LOW:HIGH"),
        ("--vary circuit.layers=1,2 --vary circuit.layers=3", "varied twice"),
        ("--vary circuit.layers=1,2 --layers 3", "both set and varied"),
        ("--vary circuit.layers=1,2,0", "variant with circuit.layers = 0"),
        ("--vary circuit.layers=int:1:3 --samples 4", "only 3 different"),
        ("--vary circuit.layers=1,2 --samples 0", "Use 1 to"),
        ("--vary circuit.layers=1,2 --search-seed 1", "Add --samples"),
        ("--vary circuit.layers=int:1:99 --vary run.seed=int:1:99", "9,801 variants"),
        ("--vary learner.clip=uniform:0.1:0.3", "--samples"),
        ("--vary learner.clip=uniform:0.3:0.1", "lower end first"),
        ("--vary learner.clip=uniform:0.1:inf", "not a range"),
        ("--vary learner.entropy=log:0:1:3", "cannot reach 0"),
        ("--vary run.device=cpu,gpu", "cannot vary"),
        (f"--vary {RATES} --name ../out", "does not name a folder"),
        (f"--vary {RATES} --map layers", "not varied"),
        (f"--vary {RATES} --window 0", "window"),
        (f"--vary {RATES} -o table.doc", "names no format"),
        (f"--vary {RATES} --detach -o a.png", "no results to save"),
        (f"--vary {RATES} --report", "no sweep"),
        ("--stop --report", "do not go together"),
        ("cartpole-qubit", "nothing varies"),
        ("nowhere", "no sweep 'nowhere'"),
    ],
)
def test_a_refusal_names_its_cause_and_creates_nothing(sweep_command, runs, words, message):
    with pytest.raises(InputError, match=re.escape(message)):
        sweep_command(*words.split())
    assert not runs.folder.exists()


def test_random_draws_follow_their_ranges_and_their_seed():
    vary = ["learner.l2=log:1e-6:1e-2", "learner.clip=uniform:0.1:0.3", "circuit.layers=int:1:3"]

    def draw(seed):
        return Search(axes=parse_axes(vary), samples=900, seed=seed).points()

    weights, clips, layers = zip(*(point.values() for point in draw(0)), strict=True)
    assert 1e-6 <= min(weights) < max(weights) <= 1e-2 and 0.1 <= min(clips) < max(clips) <= 0.3
    assert 400 < sum(weight < 1e-4 for weight in weights) < 500
    assert 400 < sum(clip < 0.2 for clip in clips) < 500
    assert {n for n, count in Counter(layers).items() if 260 < count < 340} == {1, 2, 3}
    assert draw(0) == draw(0) != draw(1)


def test_a_dry_run_plans_each_variant_as_train_would(sweep_command, runs, qrltui_process):
    words = ["--vary", RATES, "--vary", "circuit.backend=qubit,qumode", "--dry-run"]
    plan = json.loads(sweep_command(*words, "--json"))
    assert (len(plan["variants"]), plan["compiled_calls"]) == (4, 2)
    alone = ["--backend", "qumode", "--set", "learner.learning_rate=0.01", "--dry-run", "--json"]
    trained = json.loads(qrltui_process("train", *alone).stdout)
    assert plan["variants"][3]["config"] == trained["config"]
    assert "4 to train, in 2 compiled calls" in sweep_command(*words)
    assert not runs.folder.exists()


def test_folder_names_are_safe_and_distinct(make_sweep):
    start = "/".join(["S" + "." * 19, *["." * 20] * 4])
    layouts = f"env.layout={start}/T{'.' * 19},{start}/T{'#' * 19},S./.T"
    sweep = make_sweep(layouts, fixed={"env.id": "qrltui/Maze-v0", "autoencoder.type": "dense"})
    labels = [variant.label for variant in sweep.variants]
    assert len(set(labels)) == 3
    assert all(re.fullmatch(r"\d[\w.=+-]{1,79}", label) for label in labels)


def test_a_file_defines_a_sweep_and_flags_override_it(sweep_command, tmp_path):
    (tmp_path / "study").mkdir()
    (tmp_path / "study/a.txt").write_text("S..\n..T\n")
    (tmp_path / "study/mazes.toml").write_text(
        '[sweep]\npreset = "maze-classical"\n[sweep.vary]\nenv.layout = ["a.txt", "S./.T"]\n'
        'learner.clip = "uniform:0.1:0.3:3"\n[run]\nseeds = 5\n[autoencoder]\ntype = "dense"\n'
    )
    plan = json.loads(sweep_command("study/mazes.toml", "--dry-run", "--json"))
    assert (plan["name"], len(plan["variants"])) == ("mazes", 6)
    config = plan["variants"][0]["config"]
    assert (config["run"]["seeds"], config["circuit"]["backend"]) == (5, "classical")
    assert config["env"]["layout"] == "S../..T"
    flags = ["--set", "learner.clip=0.5", "--vary", "run.seeds=1,2", "--dry-run", "--json"]
    variants = json.loads(sweep_command("study/mazes.toml", *flags))["variants"]
    found = [(v["config"]["learner"]["clip"], v["config"]["run"]["seeds"]) for v in variants]
    assert found == [(0.5, 1), (0.5, 2)] * 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[sweep]\nsample = 3", "Did you mean 'samples'"),
        ("[sweep]\nsamples = 2.5", "whole number"),
        ("[sweep]\npreset = 'maze'", "no preset"),
        ("[sweep.vary]\ncircuit.layers = 3", "not a list"),
    ],
)
def test_a_wrong_file_is_refused(tmp_path, text, message):
    (tmp_path / "s.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_search(str(tmp_path / "s.toml"))


@pytest.mark.parametrize("source", [None, "maze-qubit", "base.toml"])
def test_a_search_survives_as_a_file_and_as_a_command(runs, sweep_command, source):
    Path("base.toml").write_text("[learner]\nepochs = 7\n")
    vary = ["learner.clip=uniform:0.1:0.3", "critic.hidden=[4],[8,8]", "learner.l2=0,1"]
    search = Search(source, {"run.seeds": 3}, parse_axes(vary), samples=5, seed=9)
    variants = plan_sweep(search, runs).variants
    Path("saved.toml").write_text(search.as_toml())
    assert plan_sweep(read_search("saved.toml"), runs).variants == variants
    plan = json.loads(sweep_command(*shlex.split(search.command_line())[2:], "--dry-run", "--json"))
    assert [one["values"] for one in plan["variants"]] == [one.values for one in variants]


def test_a_name_keeps_its_definition(make_sweep, pretend, sweep_command):
    pretend(make_sweep(RATES), lambda _: ("finished", [[1.0]] * 2))
    assert make_sweep(RATES, fixed={"run.memory_gb": 99.0}).to_train() == {}
    for vary, fixed, message in [
        (f"{RATES},0.1", {}, "2 variants, not 3"),
        ("learner.learning_rate=0.001,0.02", {}, "learning_rate = 0.01, not 0.02"),
        ("learner.clip=0.1,0.2", {}, "the axes learner.learning_rate"),
        (RATES, {"run.seeds": 3}, "run.seeds = 2, not 3"),
    ]:
        with pytest.raises(InputError, match=message):
            make_sweep(vary, fixed=fixed)
    with pytest.raises(InputError, match="cannot change"):
        sweep_command("s", "--seeds", 3)


def test_an_automatic_name_finds_the_same_sweep_again(make_sweep, pretend):
    first = pretend(make_sweep(RATES, name=None), lambda _: ("stopped", [[1.0]] * 2))
    assert make_sweep(RATES, name=None).name == first.name == "cartpole-learning_rate"
    assert make_sweep(f"{RATES},0.1", name=None).name == f"{first.name}-2"
