"""After a deliberate change: pytest tests/qrltui/tui/test_snapshots.py --snapshot-update."""

import time

import pytest

from qrltui.agents.footprint import Footprint
from qrltui.plan import Plan
from qrltui.tui import draft
from qrltui.tui.app import Workbench

# The keys that lead to each screen, and a text that shows that it has settled.
SCREENS = {
    "runs": ([], "3 runs"),
    "monitor": (["enter"], "step 7/7"),
    "replay": (["p", "home", "right"], "step 1/7"),
    "builder": (["n"], "Pipeline"),
}
AGENT = """
env.id = "CartPole-v1"
autoencoder = {latent = 2, hidden = [8], c_ae = 0.1, mode = "joint"}
critic = {hidden = [16], input = "latent"}
run = {seeds = 2, steps = 4000, memory_gb = 8}
[circuit]
backend = "qubit"
layers = 2
encoding = "RY"
reupload = true
output_scale = true
"""


@pytest.fixture
def utc(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize("size", [(80, 24), (160, 48)], ids=["80x24", "160x48"])
@pytest.mark.parametrize("screen", SCREENS)
def test_screen(snap_compare, runs, make_run, drive, monkeypatch, utc, tmp_path, screen, size):
    (tmp_path / "agent.toml").write_text(AGENT)
    monkeypatch.setattr(draft, "FIRST_PRESET", "agent.toml")
    monkeypatch.setattr(Plan, "footprint", lambda *_, **__: Footprint(8, 1_200_000_000))
    make_run("pole", state="stopped", steps=3000)
    make_run("broken", state="failed", message="The loss is NaN.")
    make_run("maze", maze=True)
    keys, landmark = SCREENS[screen]

    async def go_there(pilot):
        user = drive(pilot)
        await user.sees("3 runs")
        await user.press(*keys)
        await user.sees(landmark)

    assert snap_compare(Workbench(runs), terminal_size=size, run_before=go_there)
