"""Names and messages from someone else's run stay text, wherever they are shown or written."""

import csv
import io
import json
import re
import shlex
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from rich.text import Text
from typer.testing import CliRunner

from qrltui.analysis.figures import figure_file
from qrltui.analysis.tables import Grid, csv_text, latex_table
from qrltui.cli import app, common
from qrltui.command_lines import command_for
from qrltui.config import choices_toml
from qrltui.drawing.inert import TextConsole
from qrltui.envs.errors import InputError
from qrltui.exporting.events import LiveEvents
from qrltui.store.recordings import load_episodes, save_episodes

BRACKETS = "[/] [4, 2] [b"
# Sets the clipboard, clears the screen in two spellings, and turns the line round.
CODES = "\x1b]52;c;eA==\x07\x1b[2J\x9b2J\u202e"
LINK = "\x1b]8;;x\x07\x1b]52;c;eA==\x07\x1b\\click\x1b]8;;\x1b\\"
ACTIVE = re.compile("[\x07\x9b\u202e]|\x1b(?!\\[[0-9;]*m)")


@pytest.fixture
def hostile(make_run, runs):
    text = f"{BRACKETS}{CODES}"
    run = make_run("plain", state="failed", message=f"cause {text}", notes=[f"note {text}"])
    run.log_path.write_text(f"logged {text}\n{LINK}")
    env = {"env.id": f"[/]{CODES}"}
    (run.path / "config.toml").write_text(choices_toml(run.config.as_choices() | env))
    task = json.loads((run.path / "task.json").read_text())
    (run.path / "task.json").write_text(json.dumps(task | {"action_names": [f"go{CODES}", "[/]"]}))
    framed = [
        replace(episode, frames=np.array([f"frame {CODES}{LINK}"] * len(episode.observations)))
        for episode in load_episodes(run.recording_path())
    ]
    save_episodes(run.recording_path(), framed)
    return runs.find(run.path.rename(run.path.with_name(f"=[b $x^${CODES}\n`id`")))


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("list", "=[b $x^$"),
        ("list --json", "\\u001b"),
        ("show RUN", f"cause {BRACKETS}"),
        ("overlay RUN", "=[b $x^$"),
        ("compare RUN", "=[b $x^$"),
        ("compare RUN --format csv", "'=[b $x^$"),
        ("compare RUN --format latex", r"={[}b \$x\textasciicircum{}\$"),
        ("replay RUN --recorded last", "frame"),
    ],
)
def test_commands_print_no_escape_code(hostile, line, shown):
    words = [hostile.name if word == "RUN" else word for word in line.split()]
    output = CliRunner().invoke(app, words, catch_exceptions=False, color=True).output
    assert shown in output and not ACTIVE.search(output)


def test_a_terminal_gets_our_colours_and_nobodys_codes():
    console = TextConsole(file=io.StringIO(), force_terminal=True, color_system="standard")
    table = common.plain_table(f"header {CODES}")
    table.add_row(f"{BRACKETS} :smile: {CODES}")
    console.print(table, Text.from_ansi(LINK), Text(CODES, "red"))
    output = console.file.getvalue()
    assert f"{BRACKETS} :smile:" in output and "click" in output and "\x1b[31m" in output
    assert not ACTIVE.search(output)


async def test_the_workbench_sends_no_escape_code(hostile, open_app):
    async with open_app(size=(120, 30)) as user:
        for keys, landmark in [
            ([], f"cause {BRACKETS}"),
            (["d"], "Delete '=[b"),
            (["n", "l"], f"logged {BRACKETS}"),
            (["escape", "enter"], "Monitor  =[b"),
            (["p"], "frame"),
        ]:
            await user.press(*keys)
            user.app.notify(f"notice {BRACKETS}{CODES}")
            await user.sees(landmark, f"notice {BRACKETS}")
            strips = user.screen._compositor.render_strips()
            assert not any(ACTIVE.search(strip.render(user.app.console)) for strip in strips)
            assert not any("\n" in strip.text for strip in strips)
            user.app.clear_notifications()
        user.app.copy_to_clipboard("a\x1b[201~b")
        assert "\x1b" not in user.app.clipboard


def test_a_printed_command_has_the_name_as_one_word(hostile, make_run):
    assert shlex.split(command_for("resume", hostile)) == ["qrltui", "resume", hostile.name]
    assert not shlex.split(command_for("resume", make_run("--help")))[2].startswith("-")


def test_csv_cells_and_headers_are_no_formulas():
    texts = ["=1+1", "\t@SUM(A1)", "-2+cmd|' /C calc'!A0", '+a,"b"\nc', "\uff1d1"]
    rows = [{"=key": text, "number": "-1.5e-07", "count": -3} for text in texts]
    header, *body = csv.reader(io.StringIO(csv_text(rows)))
    assert header[0] == "'=key"
    assert body == [[f"'{text}", "-1.5e-07", "-3"] for text in texts]


def test_latex_gets_no_command_and_no_paragraph():
    name = "\\input{/x} % ^^5c\n\n}\r\x1b"
    table = latex_table([Grid(("Run",), [[(name, "")]])], [name])
    plain = latex_table([Grid(("Run",), [[("a", "")]])], ["a"])
    assert table.isascii() and len(table.splitlines()) == len(plain.splitlines())
    assert not re.search(r"\\input|(?<!\\)%|\^|\x1b", table)


def test_figures_take_names_literally():
    name = f"$\\nothing{{$ <script>&{CODES}"

    def draw(figure):
        figure.add_subplot(title=f"{name}\udcff").set_xticks([0], [name])

    svg = ElementTree.fromstring(figure_file(draw, (4, 3), [name], "svg"))
    assert "".join(svg.itertext()).count("$\\nothing{$ <script>&") == 3


def test_tensorboard_events_empty_no_file_behind_a_link(make_run):
    run = make_run("theirs")
    (own := Path("thesis.tex").absolute()).write_text("years of work")
    (folder := run.tensorboard_path / "seed-0").mkdir(parents=True)
    (folder / "events.out.tfevents.1.qrltui").symlink_to(own)
    with pytest.raises(InputError, match="link"):
        LiveEvents(run, 0)
    assert own.read_text() == "years of work"
