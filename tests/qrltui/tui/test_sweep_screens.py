from importlib import import_module
from pathlib import Path

import pytest

from qrltui import control
from qrltui.envs.errors import InputError
from qrltui.sweeps.axes import parse_axes
from qrltui.sweeps.search import Search, read_search
from qrltui.sweeps.sweep import open_sweep, plan_sweep
from qrltui.tui import commands
from qrltui.tui.monitor import MonitorScreen


@pytest.fixture
def handed(monkeypatch):
    """The jobs that the app hands over together. No worker starts."""
    jobs = []
    monkeypatch.setattr(control, "detach", lambda *many: jobs.extend(many))
    yield jobs
    for job in jobs:
        job.lock.close()


@pytest.fixture
def stored(runs, make_run):
    """Four variants: two finished, one failed, and one that is yet to start."""
    search = Search(axes=parse_axes(["circuit.layers=9,1", "autoencoder.c_ae=0,0.5"]))
    sweep = plan_sweep(search, runs, "[b]s")
    sweep.make_jobs({})
    for variant, state in zip(sweep.variants, ["finished", "failed", "finished"], strict=False):
        make_run(sweep.name_of(variant), settings=variant.settings | {"run.seeds": 2}, state=state)
    return sweep


async def test_a_sweep_is_defined_saved_started_and_stopped(open_app, runs, handed):
    async with open_app() as app:
        await app.press("n", "w")
        await app.sees("Nothing varies yet")
        await app.press("v", "enter")
        await app.type("0.1,x")
        await app.sees("'x' is not a number")
        await app.press("backspace")
        await app.type("99")
        await app.sees("99 is not allowed", "Train: blocked")
        await app.press("t", "enter")
        await app.type("log:0.001:0.1")
        await app.press("down", "down", "enter")
        await app.type("3")
        await app.sees("3 to train, in 1 compiled call", "--samples 3")
        assert not runs.folder.exists()
        await app.press("s", "enter")
        await app.sees("Saved")
        await app.press("t")
        await app.sees("3 starting")
        await app.press("s")
        await app.until(lambda: all(job.run.stop_path.exists() for job in handed))
    saved = plan_sweep(read_search("cartpole-learning_rate.toml"), runs)
    assert saved.variants == open_sweep(runs, "cartpole-learning_rate").variants
    assert [job.run for job in handed] == saved.started and len(handed) == 3


async def test_a_stored_sweep_is_ranked_mapped_exported_and_continued(open_app, stored, handed):
    async with open_app() as app:
        await app.press("W")
        await app.sees("[b]s", "2 finished")
        await app.press("enter")
        await app.sees("Final return: worst", "failed", "new")
        await app.press("o", "down", "enter")
        await app.sees("Mean return: worst")
        await app.press("e")
        await app.type("table.csv")
        await app.sees("Saved")
        assert Path("table.csv").read_text().splitlines()[1].startswith("1,[b]s/3_layers=1")
        await app.press("r")
        await app.sees("1 starting")
        assert [job.run.name for job in handed] == ["[b]s/4_layers=1_c_ae=0.5"]
        await app.press("enter")
        assert isinstance(app.screen, MonitorScreen) and "/3_" in app.screen.run.name


async def test_a_long_ranking_leaves_room_for_the_map(open_app, runs):
    plan_sweep(Search(axes=parse_axes(["run.seed=int:1:40"])), runs, "long").make_jobs({})
    async with open_app() as app:
        await app.press("W", "enter")
        await app.sees("40 new", "Heat map")


async def test_a_sweep_opens_from_a_file(open_app, handed):
    Path("deep.toml").write_text("[sweep.vary]\ncircuit.layers = [1, 2]\n")
    async with open_app() as app:
        await app.press("W", "down", "enter")
        await app.type("deep.toml")
        await app.sees("2 new")
        await app.press("r")
        await app.sees("2 starting")
    assert [job.run.name for job in handed] == ["deep/1_layers=1", "deep/2_layers=2"]


async def test_pretraining_uses_the_builders_choices_and_offers_its_file(open_app):
    Path("taken.npz").touch()
    async with open_app() as app:
        await app.press("n")
        draft = app.screen.draft
        small = {"pretrain.epochs": "1", "pretrain.observations": "64", "run.seeds": "1"}
        for key, text in (small | {"autoencoder.latent": "3", "circuit.layers": "1"}).items():
            draft.set(key, text)
        await app.press("p")
        await app.type("taken.npz")
        await app.sees("already exists")
        await app.press("home", "x", "enter")
        await app.until(lambda: getattr(app.screen, "exit_status", None) is not None, 200)
        assert isinstance(app.screen, commands.CommandDialog) and app.screen.exit_status == 0
        await app.press("escape")
        await app.sees("Frozen")
        await app.press("down", "enter")
        await app.sees("autoencoder.pretrained=xtaken.npz")
    chosen = draft.checked_plan().config.autoencoder
    assert (chosen.mode, chosen.latent, Path(chosen.pretrained).name) == ("frozen", 3, "xtaken.npz")


@pytest.fixture
def launched(monkeypatch):
    """What the app asks of Ray, which is then refused. No driver starts."""
    requests = []

    def launch(runs, plans, executor, detach, **sweep):
        requests.append((len(plans), executor.given, sweep.get("record", {}).get("tuning")))
        raise InputError("no node has room.")

    monkeypatch.setattr("qrltui.envs.extras.find_spec", bool)
    for module in ("sweeps.sweep", "paper.reproduction"):
        monkeypatch.setattr(f"qrltui.{module}.launch", launch)
    return requests


async def test_the_form_offers_ray_and_early_stopping(open_app, launched):
    async with open_app() as app:
        await app.press("n", "w", "v", "enter")
        await app.type("0.1,0.2")
        await app.press("end", "up", "enter", "down", "down", "enter")
        await app.type("0")
        await app.sees("0 is not allowed")
        await app.press("backspace")
        await app.type("2")
        await app.sees("cpus per trial: 2")
        await app.press("escape")
        await app.sees("this is for Ray", "Train: blocked")
        await app.press("up", "enter", "down", "down", "enter", "down", "enter", "escape")
        await app.sees("a local Ray instance", "ASHA judges", "--early-stop asha")
        await app.press("t")
        await app.sees("no node has room")
    ((variants, executor, tuning),) = launched
    assert (variants, executor) == (2, {"executor": "ray", "cpus_per_trial": 2})
    assert tuning["early_stop"] == "asha"


async def test_a_files_cluster_is_joined_only_after_a_yes(open_app, launched):
    Path("far.toml").write_text('sweep.address = "127.0.0.1:1"\nsweep.vary.circuit.layers = [1, 2]')
    async with open_app() as app:
        await app.press("W", "down", "enter")
        await app.type("far.toml")
        await app.sees("2 new")
        await app.press("r")
        await app.sees("Do you trust it?")
        await app.press("n", "r")
        assert not launched
        await app.press("y")
        await app.sees("no node has room")
    assert [request[:2] for request in launched] == [(2, {"address": "127.0.0.1:1"})]


async def test_an_experiment_goes_to_ray(open_app, launched):
    async with open_app() as app:
        await app.press("P")
        await app.sees("large-l3")
        await app.press("x", "enter", "down", "enter", "escape")
        await app.sees("--executor ray")
        await app.press("t")
        await app.sees("no node has room")
    assert launched == [(6, {"executor": "ray"}, None)]


async def test_a_watched_sweep_confirms_its_winner_on_fresh_seeds(open_app, stored, detached):
    async with open_app(stored) as app:
        await app.sees("Final return: worst")
        await app.press("a")
        await app.sees("Final IQM")
        await app.press("t", "s")
        await app.type("bare.svg")
        await app.sees("For the caption", "Means, with")
        assert "Means, with" not in Path("bare.svg").read_text()
        await app.press("escape", "escape", "c")
        await app.sees("Builder")
        await app.press("t")
        await app.until(lambda: detached)
    run, winner = detached[0].run, stored.runs.find("[b]s/3").config.as_choices()
    assert run.name == "[b]s-confirmed" and stored.fresh_seed >= 2
    assert run.config.as_choices() == winner | {"run.seed": stored.fresh_seed}


def test_watch_takes_a_sweep(stored, monkeypatch):
    opened, workbench = [], import_module("qrltui.cli.workbench")
    monkeypatch.setattr(workbench, "_has_terminal", lambda: True)
    monkeypatch.setattr(workbench, "_open", lambda *given: opened.append(given[-1]))
    workbench.watch(stored.name)
    assert opened[0].variants == stored.variants
