import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

from qrltui import sources
from qrltui.agents.learners.catalog import METHODS
from qrltui.cli import app
from qrltui.config import SETTINGS
from qrltui.plan import make_plan
from qrltui.tui.draft import Draft
from qrltui.tui.form import Field, form_rows, stepped
from qrltui.tui.menus import option_choices


async def go_to(user, key):
    form = user.screen.form
    row = next(at for at, row in enumerate(form.rows) if isinstance(row, Field) and row.key == key)
    form.action_move(row - form.cursor)
    await user.pilot.pause()


def keys_of(draft):
    return {row.key for row in form_rows(draft, True, 30) if isinstance(row, Field)}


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
        await user.press("tab", "tab", "tab", "5", "enter", "down", "right", "down", "1", "down")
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
        await user.press("r", "o", "home", "enter")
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
    keys = set()
    for learner in METHODS:
        draft.set("learner.type", learner)
        keys |= keys_of(draft)
    draft.set("learner.type", "ppo")
    for key in ("memory.type", "search.type"):
        for option in reversed(SETTINGS[key].options):
            draft.set(key, option)
            keys |= keys_of(draft)
    draft.set("circuit.generates", "true")
    assert keys | keys_of(draft) >= SETTINGS.keys() - {"autoencoder.parts"} | {
        "autoencoder.parts.cue.weight"
    }


async def test_a_photonic_dqn_is_three_menu_picks(open_app, detached):
    async with open_app() as user:
        await user.press("n")
        await user.sees("Start from", "Learner", "+ Advanced")
        await user.press("down", "down", "enter")
        await user.sees("Pick a radio channel")
        await user.press("down", "enter", "down", "enter")
        await user.sees(*(method.description for method in METHODS.values()))
        await user.press("down", "enter", "down", "down", "down", "enter", "down", "enter")
        await user.sees("DQN, replay of", "no critic", "conv, joint", "modes", "--learner dqn")
        await user.press("t")
    config = detached[0].run.config
    assert (config.learner.type, config.circuit.backend) == ("dqn", "qumode")


async def test_a_refused_combination_is_explained_at_the_learner(open_app, runs):
    async with open_app() as user:
        await user.press("n")
        user.screen.draft.set("env.id", "Pendulum-v1")
        await go_to(user, "learner.type")
        await user.press("right", "home", "t")
        await user.sees("DQN values each action")
        assert user.screen.field.key == "learner.type" and not list(runs)


async def test_the_presets_can_be_filtered(open_app):
    async with open_app() as user:
        await user.press("n", "o", "slash", *"qq", "enter")
        await user.sees("Nothing matches")
        await user.press("ctrl+u", *"fig6 sm")
        await user.sees("paper/fig6-small-l1", without="fig6-large")
        await user.press("down", "enter")
        await user.sees("$ qrltui train paper/fig6-small-l2")


def test_the_form_has_only_what_the_learner_uses_and_the_problem(runs):
    draft = Draft(runs)
    assert {"learner.clip", "critic.type"} <= keys_of(draft) and "dqn.loss" not in keys_of(draft)
    draft.set("learner.type", "evolution")
    assert not keys_of(draft) & {"learner.clip", "critic.type", "autoencoder.c_ae"}
    Path("odd.toml").write_text("dqn.loss = 'huber'")
    draft.start_from("odd.toml")
    assert {key for key in keys_of(draft) if key.startswith("dqn.")} == {"dqn.loss"}


def test_changes_last_as_long_as_they_apply(runs):
    draft = Draft(runs)
    changes = {"run.steps": "5k", "learner.gamma": "0.9", "learner.clip": "0.3"}
    changes |= {"circuit.ansatz": "ring", "learner.type": "dqn", "dqn.double": "false"}
    for key, text in (changes | {"circuit.backend": "qumode", "circuit.cutoff": "5"}).items():
        draft.set(key, text)
    assert draft.problem is None and not draft.plan.config.dqn.double
    draft.set("learner.type", "")
    draft.set("circuit.backend", "qubit")
    assert draft.overrides == {"run.steps": 5000, "learner.gamma": 0.9, "circuit.backend": "qubit"}


@pytest.mark.parametrize("name", ["dqn", "evolution", "reinforce", "a3c"])
def test_a_clone_keeps_its_learner(runs, make_run, name):
    run, draft = make_run(name), Draft(runs)
    draft.start_from_run(run)
    assert draft.problem is None and draft.plan.config == run.config


def test_every_autoencoder_is_described():
    options = SETTINGS["autoencoder.type"].options
    assert all(choice.detail for choice in option_choices("autoencoder.parts.cue.type", options))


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
