from dataclasses import replace
from pathlib import Path

import pytest

from qrltui.store.recordings import load_episodes, save_episodes
from qrltui.tui import replay


async def test_a_recording_plays_at_once_and_can_be_stepped(make_run, open_app):
    make_run("maze", maze=True)
    async with open_app() as user:
        await user.press("p")
        await user.sees("recorded at step 4,000", "sampled actions", "step 7/7", "return 0.940")
        await user.press("home", "right", "right", "right")
        await user.sees("step 3/7", "paused", "▸ down", "85%", "Readouts", "+0.70", "z3")
        await user.press("left")
        await user.sees("step 2/7", "▸ right")
        await user.pilot.click("#scrubber", (56, 0))
        await user.sees("step 5/7")
        await user.press("s", "s", "w", "space")
        await user.sees("step 7/7", "2×")
        await user.press("i")
        await user.sees("seed 1")
        await user.press("e", "down", "enter")
        await user.sees("seed 1 · recorded at step 1,000")


@pytest.mark.parametrize(
    ("name", "shown", "offered"),
    [
        ("dqn", ["Action values", "▸ down", "0.850", "epsilon-greedy"], "best actions"),
        ("evolution", ["Action scores", "best actions"], "best actions"),
        ("pendulum", ["○ mean", "torque -2 ─", "─ 2", "0.892"], "mean actions"),
    ],
)
async def test_outputs_are_labelled_as_what_they_are(make_run, open_app, name, shown, offered):
    make_run(name)
    async with open_app() as user:
        await user.press("p", "home")
        await user.sees(*shown, without="%")
        await user.press("e")
        await user.sees(f"latest checkpoint  {offered}", without="likeliest")


async def test_a_new_episode_is_asked_of_another_process(make_run, open_app, monkeypatch):
    run, asked = make_run("pole"), []

    async def run_command(arguments, runs, on_line):
        asked.append(" ".join(arguments))
        episode = replace(load_episodes(run.recording_path())[1], step=3000, sampled=False)
        save_episodes(Path(arguments[arguments.index("--save") + 1]), [episode])
        return 0

    monkeypatch.setattr(replay, "run_command", run_command)
    async with open_app() as user:
        await user.press("p", "i", "b")
        await user.sees("seed 1 · best checkpoint at step 3,000 · likeliest actions")
        await user.press("b")
        await user.until(lambda: len(asked) == 2)
        await user.press("e", "home", "down", "enter")
        await user.sees("latest checkpoint at")
    assert [line.partition(" --seed ")[2] for line in asked] == [
        "1 --episode 0 --best",
        "1 --episode 1 --best",
        "1 --episode 0 --sample",
    ]


async def test_a_missing_checkpoint_is_explained(make_run, open_app):
    make_run("pole")
    async with open_app() as user:
        await user.press("p", "b")
        await user.sees("no best checkpoint", "Press e")
