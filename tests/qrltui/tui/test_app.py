import subprocess
import sys

import pytest

from qrltui.tui import themes
from qrltui.tui.app import Workbench

# From the list of runs, through every screen and tab and back.
TOUR = [
    "space",
    "v",
    "escape",
    "p",
    "e",
    "escape",
    "escape",
    "enter",
    "2",
    "3",
    "4",
    "5",
    "1",
    "l",
    "escape",
    "escape",
    "c",
    "a",
    "escape",
    "?",
    "escape",
]


async def test_brackets_in_names_and_messages_stay_literal(make_run, open_app):
    text = "[/] [4, 2] [b"
    run = make_run(text, state="failed", message=f"cause {text}")
    run.log_path.write_text(f"logged {text}")
    async with open_app() as user:
        await user.sees(f"▸ {text}", f"cause {text}")
        with run.lock():
            await user.press("d")
            await user.sees(f"'{text}' is still")
        await user.press("d")
        await user.sees(f"Delete '{text}'")
        await user.press("n", "l")
        await user.sees(f"Log of {text}", f"logged {text}")
        await user.press("escape", "enter")
        await user.sees(f"Monitor  {text}", f"cause {text}", f"logged {text}")


async def test_a_resize_to_40x12_and_back_does_no_harm(make_run, open_app):
    make_run("maze", maze=True)
    async with open_app() as user:
        for keys, landmark in [
            ([], "finished"),
            (["n"], "Pipeline"),
            (["escape", "enter"], "step 7/7"),
            (["3"], "rebuilt"),
            (["p"], "step 7/7"),
        ]:
            await user.press(*keys)
            await user.sees(landmark)
            await user.pilot.pause()
            before = user.text
            await user.pilot.resize_terminal(40, 12)
            await user.sees("qrltui", "? Help")
            await user.pilot.resize_terminal(80, 24)
            await user.until(lambda before=before: user.text == before)


@pytest.mark.parametrize("size", [(40, 12), (9, 4)])
async def test_every_screen_opens_on_a_tiny_terminal(make_run, open_app, size):
    make_run("maze", maze=True)
    async with open_app(size=size) as user:
        await user.until(lambda: user.screen.statuses)
        await user.press(*TOUR, "enter", "3", "tab", "tab", "1", "tab")
        assert user.screen.board.current.id == "play"
        assert user.screen.board.current.region.width == size[0]


@pytest.mark.parametrize("maze", [False, True])
async def test_ascii_only(make_run, open_app, maze):
    make_run("café", maze=maze)
    async with open_app(ascii=True) as user:
        for key in [*TOUR, "colon"]:
            await user.press(key)
            assert user.text.isascii() and "??" not in user.text, user.text


async def test_with_no_colour_the_maze_is_told_by_shapes(make_run, open_app, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with open_app(make_run("maze", maze=True)) as user:
        await user.press("p", "home")
        await user.sees("@@", "TT", "######")


async def test_the_palette_offers_what_applies_and_runs_it(make_run, open_app):
    make_run("pole")
    async with open_app() as user:
        offered = [command.title for command in user.app.get_system_commands(user.screen)]
        assert "Runs: Extend" in offered and "Runs: Stop" not in offered
        await user.press("colon", *"theme")
        await user.sees("Workbench: Theme", without="Clone")
        await user.press("enter")
        await user.until(lambda: user.app.theme == themes.LIGHT)


async def test_any_command_runs_in_a_dialog(make_run, open_app):
    make_run("pole")
    async with open_app() as user:
        await user.press("exclamation_mark")
        await user.type("rename pole p")
        await user.sees("Renamed 'pole' to 'p'.", "done")
        await user.press("escape")
        await user.sees("▸ p ")
        await user.press("e", "down", "down", "enter")
        await user.sees("qrltui eval p --episodes 100 --best", "no best checkpoint", "status 2")


def test_the_app_imports_no_numerical_framework(make_run):
    make_run("maze", maze=True, settings={"circuit.backend": "qumode"})
    script = f"""
import sys
import qrltui.cli
from qrltui.store.runs import Runs
from qrltui.tui.app import Workbench

async def tour(pilot):
    while not pilot.app.screen.statuses:
        await pilot.pause(0.02)
    await pilot.press(*{TOUR})
    pilot.app.exit("toured")

assert Workbench(Runs()).run(headless=True, auto_pilot=tour) == "toured"
print(*{{name.partition(".")[0] for name in sys.modules}})
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    loaded = set(result.stdout.split())
    assert "textual" in loaded, result.stderr
    assert not loaded & {"tensorflow", "keras", "jax", "torch", "pennylane", "piquasso"}


async def test_bench_offers_the_builders_agent(open_app, monkeypatch):
    lines = []
    monkeypatch.setattr(Workbench, "action_command", lambda _, *words: lines.append(words))
    async with open_app() as user:
        await user.press("B")
        await user.sees("The quick set", "cartpole-a2c", without="builder's")
        await user.press("enter", "n")
        user.screen.draft.set("circuit.layers", "5")
        await user.press("B", "down", "enter")
        await user.until(lambda: len(lines) == 2)
    assert lines == [("bench",), ("bench", "cartpole-qubit", "--set", "circuit.layers=5")]
