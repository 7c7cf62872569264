"""The diagnosis screen, with a stand-in for the command that feeds it."""

import asyncio

import pytest

from qrltui.diagnosis.results import Diagnosis
from qrltui.tui import diagnose
from qrltui.tui.diagnose import DiagnoseScreen

BARE = {"name": "pole", "examined": "Two [b]qubits", "is_photonic": False, "seed": 0, "circuits": 3}


def point(wires, kinds):
    figures = dict.fromkeys(("steepest", "norm_variance", "norm_mean_square"), 0.5)
    gradients = dict.fromkeys(kinds, figures | {"partial_variance": 2.0**-wires})
    return {"wires": wires, "layers": 2, "angles": 6 * wires, "draws": 8, "gradients": gradients}


def halfway():
    reading = {
        "verdict": "flat",
        "summary": "It is level.",
        "reasons": ["Why"],
        "remedies": ["Fix"],
    }
    spectrum = {"draws": 8, "states": 2, "histogram": [3, 0, 1], "trace": 1.5, "top": [1.25]}
    return Diagnosis(
        **BARE,
        measured=2,
        reading=reading,
        fisher={"uniform": spectrum | {"zero_share": 0.75, "forced_zero_share": 0.5}},
        widths=[point(wires, ("uniform", "initial")) for wires in (2, 4)],
        born=[point(wires, ("contiguous", "parity")) for wires in (2, 4)],
    )


@pytest.fixture
def commands(monkeypatch):
    """The commands that are under way. Each gets halfway and then waits."""
    running = []

    async def run_command(arguments, runs, on_line):
        running.append(arguments)
        try:
            for line in ("a library's greeting", Diagnosis(**BARE).model_dump_json()):
                on_line(line)
            on_line(halfway().model_dump_json())
            await asyncio.Event().wait()
        finally:
            running.remove(arguments)

    monkeypatch.setattr(diagnose, "run_command", run_command)
    return running


async def test_results_show_as_they_come_and_stay_after_a_stop(open_app, make_run, commands):
    run = make_run("pole")
    async with open_app() as user:
        await user.sees("pole")
        await user.press("g")
        await user.sees("Flat. It is level.", "Two [b]qubits", "→ Fix", "circuit 3 of 3")
        assert commands == [["diagnose", str(run.path), "--json", "--stream"]]
        for text in ("uniform -1.00", "75%", "parity -1.00", "Against width"):
            await user.press("right")
            await user.sees(text)
        await user.press("s")
        await user.until(lambda: not commands)
        await user.sees("stopped", "Against width")


async def test_the_builders_agent_with_other_options(open_app, commands):
    async with open_app() as user:
        await user.press("n")
        await user.sees("Pipeline")
        user.screen.draft.set("circuit.layers", "5")
        await user.press("g", "o", "enter")
        await user.type("3")
        await user.sees("3 is not allowed")
        await user.type("2")
        words = "diagnose cartpole-qubit --layers 5 --as-config --draws=32 --json --stream"
        await user.until(lambda: commands == [words.split()])
        await user.press("escape")
        await user.until(lambda: not commands)


async def test_a_classical_run_is_refused_at_once(open_app, make_run, commands):
    make_run("plain", settings={"circuit.backend": "classical"})
    async with open_app() as user:
        await user.sees("plain")
        await user.press("g")
        await user.sees("no circuit")
        assert not commands


async def test_a_refusal_of_the_real_command_is_shown(open_app):
    async with open_app() as user:
        user.app.push_screen(DiagnoseScreen("gone", ["gone"]))
        await user.sees("failed", "there is no run, preset or TOML file 'gone'")
