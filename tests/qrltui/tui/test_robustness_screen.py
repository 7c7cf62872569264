"""The robustness screen, with a stand-in for the command that feeds it."""

import asyncio

import numpy as np

from qrltui.robustness_report.reading import make_point, read
from qrltui.robustness_report.results import Robustness, Scan
from qrltui.tui import robustness


def halfway():
    exact = np.array([[500.0, 480, 490], [470, 500, 500]])
    points = [make_point(n, exact - loss, exact, None) for n, loss in ((1000, 0), (10, 300))]
    facts = {"name": "pole", "checkpoint": "latest", "actions": "likeliest", "at_shots": 1000}
    scans = {"shots": Scan(points=points), "damping": Scan()}
    sizes = {"episodes": 3, "seeds": [0, 1], "measured": 3, "total": 6}
    found = Robustness(**facts, **sizes, exact=make_point(0, exact, exact, None), scans=scans)
    read(found)
    return found


async def test_points_show_as_they_come_and_can_be_saved(open_app, make_run, monkeypatch, tmp_path):
    commands = []

    async def run_command(arguments, runs, on_line):
        commands.append(arguments)
        on_line(halfway().model_dump_json())
        await asyncio.Event().wait()

    monkeypatch.setattr(robustness, "run_command", run_command)
    monkeypatch.chdir(tmp_path)
    run = make_run("pole")
    async with open_app() as user:
        await user.sees("pole")
        await user.press("N")
        await user.sees("breaks down at 10", "point 4 of 6")
        assert commands == [["robustness", str(run.path), "--json", "--stream"]]
        for text in ("Not played yet", "over seeds"):
            await user.press("right")
            await user.sees(text, "Damping, at 1,000 shots")
        await user.press("s", "e", "enter")
        await user.until((tmp_path / "pole-robustness.png").exists)
