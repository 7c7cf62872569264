"""The whole journey in a real terminal, with a real worker."""

import os
import shutil
import signal
import subprocess
import sys
import time
from uuid import uuid4

import numpy as np
import psutil
import pytest

pytestmark = pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")


class Tmux:
    def __init__(self):
        self.socket = f"qrltui-test-{uuid4().hex}"

    def __call__(self, *arguments):
        command = ["tmux", "-u", "-f", os.devnull, "-L", self.socket, *arguments]
        return subprocess.run(command, capture_output=True, text=True).stdout

    def open(self):
        self.socket += "+"
        self("new-session", "-d", "-x", "80", "-y", "24", sys.executable, "-m", "qrltui")

    def press(self, keys, then_see):
        if keys:
            self("send-keys", *keys.split())
        wait_for(lambda: then_see in self("capture-pane", "-p"), lambda: self("capture-pane", "-p"))


def wait_for(condition, explain=str):
    deadline = time.monotonic() + 240
    while not condition():
        assert time.monotonic() < deadline, explain()
        time.sleep(0.1)


def kill_workers(runs):
    """Only those that train in this test's own folder."""
    for process in psutil.process_iter(["cmdline"]):
        words = process.info["cmdline"] or []
        if "qrltui.worker" in words and any(word.startswith(f"{runs.folder}/") for word in words):
            process.send_signal(signal.SIGKILL)


@pytest.fixture
def tmux(runs):
    terminal = Tmux()
    yield terminal
    terminal("kill-server")
    kill_workers(runs)


def test_build_train_lose_the_terminal_and_replay(tmux, runs):
    tmux.open()
    tmux.press("", then_see="No runs here yet")
    tmux.press("n", then_see="Pipeline")
    tmux.press("Down " * 12 + "Right " * 12, then_see="--steps")
    tmux.press("t", then_see="Monitor")
    tmux("kill-server")

    run = runs.find("cartpole-qubit")
    tmux.open()
    tmux.press("", then_see="running")
    tmux.press("Enter", then_see="Playing now")
    wait_for(lambda: run.status.steps)
    tmux.press("s", then_see="stopped")
    saved = run.status.steps

    # The log runs ahead of the checkpoint, and then the worker dies.
    tmux.press("r", then_see="running")
    wait_for(lambda: run.status.steps > saved)
    kill_workers(runs)
    tmux.press("", then_see="interrupted")
    assert "No episode" not in tmux("capture-pane", "-p")
    tmux.press("r", then_see="running")
    tmux.press("s", then_see="stopped")
    episodes = run.episodes()["episode"]
    assert (np.diff(episodes) == 1).all() and len(episodes)

    tmux.press("p", then_see="recorded at step")
    tmux.press("l", then_see="likeliest actions")
    tmux.press("Escape", then_see="Monitor")
