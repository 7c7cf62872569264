import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

from qrltui import sources
from qrltui.cli import app
from qrltui.config import SETTINGS
from qrltui.plan import make_plan
from qrltui.tui.draft import Draft
from qrltui.tui.form import Field, form_rows, stepped


async def go_to(user, key):
    form = user.screen.form
    row = next(at for at, row in enumerate(form.rows) if isinstance(row, Field) and row.key == key)
    form.action_move(row - form.cursor)
    await user.pilot.pause()


async def test_two_keys_start_a_first_run(open_app, detached):
    async with open_app() as user:
        await user.sees("No runs here yet", "Press n")
        await user.press("n", "t")
        await user.sees("Monitor", "starting")
    assert [job.run.name for job in detached] == ["cartpole-qubit"]


async def test_arrows_menus_and_typing_reach_the_run(open_app, detached):
    async with open_app() as user:
        await user.press("n", "down", "enter")
        await user.type("quiet t")
        await user.press("down", "enter", "down", "enter")
        await user.sees("48×48 picture")
        await user.press("tab", "tab", "5", "enter", "down", "right", "down", "1", "down")
        await user.sees("5 modes, 1 layer", "amplitudes", "GB", "╭BS", "--backend qumode")
        await user.press("t")
    run = detached[0].run
    config = run.config
    assert (run.name, config.env.id, config.autoencoder.latent) == ("quiet t", "qrltui/Maze-v0", 5)
    assert (config.circuit.backend, config.circuit.layers) == ("qumode", 1)


async def test_a_wrong_value_is_explained_at_its_field_and_blocks_training(
    open_app, runs, detached
):
    async with open_app() as user:
        await user.press("n")
        await go_to(user, "circuit.layers")
        await user.press("0", "enter")
        await user.sees("0 is not allowed")
        lines = user.text.splitlines()
        at = next(at for at, line in enumerate(lines) if "Layers" in line)
        assert "0 is not allowed" in lines[at + 1]
        await user.press("home", "t")
        assert user.screen.field.key == "circuit.layers"
        assert not detached and not list(runs)
        await user.press("r", "t")
    assert len(detached) == 1


async def test_20_modes_at_cutoff_20_are_refused(open_app, runs):
    async with open_app() as user:
        await user.press("n", "a")
        await go_to(user, "circuit.backend")
        await user.press("right")
        for key in ("circuit.cutoff", "autoencoder.latent"):
            await go_to(user, key)
            await user.type("20")
        await user.press("t")
        await user.sees("68,923,264,410", "memory")
    assert not list(runs)


async def test_escape_cancels_an_edit_and_help_explains_the_field(open_app):
    async with open_app() as user:
        await user.press("n")
        await go_to(user, "run.seeds")
        await user.press("7", "escape")
        assert user.screen.draft.overrides == {}
        await user.press("question_mark")
        await user.sees("run.seeds", SETTINGS["run.seeds"].help[:30], "Start training")


async def test_a_saved_file_gives_the_same_agent_and_is_not_replaced_unasked(open_app):
    Path("taken.toml").write_text("mine")
    async with open_app() as user:
        await user.press("n")
        await go_to(user, "circuit.layers")
        await user.press("7", "enter", "s")
        expected = user.app.screen_stack[1].draft.plan.config
        await user.type("taken.toml")
        await user.sees("Replace it?")
        await user.press("n", "s")
        await user.type("a.toml")
        await user.press("r", "o", *["down"] * 5, "enter")
        await user.type("b")
        await user.sees("no preset or file 'b'")
        await user.press("backspace")
        await user.type("a.toml")
        await user.sees("$ qrltui train a.toml", "7 layers")
    assert Path("taken.toml").read_text() == "mine"
    assert make_plan(sources.combine("a.toml", {})).config == expected


def test_every_setting_has_a_row(runs):
    draft = Draft(runs)
    draft.set("env.id", "qrltui/CuedMaze-v0")
    keys = {row.key for row in form_rows(draft, True, 30) if isinstance(row, Field)}
    assert keys >= SETTINGS.keys() - {"autoencoder.parts"} | {"autoencoder.parts.cue.weight"}


def test_the_command_line_trains_what_the_form_shows(runs, monkeypatch, detached):
    draft = Draft(runs)
    changes = {"env.id": "FrozenLake-v1", "env.kwargs": "{is_slippery = false}", "run.steps": "5k"}
    for key, text in (changes | {"critic.hidden": "4, 2", "name": "it's [b"}).items():
        draft.set(key, text)
    result = CliRunner().invoke(app, [*shlex.split(draft.command_line())[1:], "--detach"])
    assert result.exit_code == 0, result.output
    assert runs.find("it's [b").config == draft.plan.config
    assert draft.plan.config.env.kwargs == {"is_slippery": False}


def test_a_clone_is_the_same_agent_and_follows_a_new_environment(runs, make_run):
    # The maze's preset sets these two, and the run has their defaults.
    defaults = {key: SETTINGS[key].default for key in ("learner.epochs", "run.steps")}
    run = make_run("old", maze=True, settings=defaults | {"env.layout": "S.#/..T"})
    draft = Draft(runs)
    draft.start_from_run(run)
    assert draft.plan.config == run.config
    draft.set("env.id", "CartPole-v1")
    assert draft.problem is None
    assert draft.plan.config.autoencoder.type == "dense"


@pytest.mark.parametrize(
    ("key", "start", "by", "expected"),
    [
        ("run.steps", "150000", 1, "200000"),
        ("run.steps", "100000", -1, "50000"),
        ("autoencoder.c_ae", "0.1", -1, "0.05"),
        ("circuit.layers", "3", 1, "4"),
        ("circuit.backend", "qubit", -1, "classical"),
        ("circuit.layers", "many", 1, None),
    ],
)
def test_arrows_step_through_round_values(runs, key, start, by, expected):
    draft = Draft(runs)
    draft.set(key, start)
    assert stepped(draft, Field(key, key), by) == expected
