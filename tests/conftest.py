import atexit
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from qrltui.agents.startup import choose_engine

# Before any import that reads them, so that no test or child process touches the real home folder.
HOME = tempfile.mkdtemp(prefix="qrltui-tests-")
atexit.register(shutil.rmtree, HOME, ignore_errors=True)
os.environ["HOME"] = HOME
for kind in ("CONFIG", "STATE", "CACHE", "DATA"):
    os.environ[f"XDG_{kind}_HOME"] = f"{HOME}/{kind.lower()}"

# Keras binds one engine to a process: KERAS_BACKEND=jax runs the same tests on JAX.
choose_engine(os.environ.get("KERAS_BACKEND", "tensorflow"))
# A shell's background job ignores Ctrl+C, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def published():
    """The authors' published agents, curves and experiment folders, which we do not ship."""
    beside_checkout = Path(__file__).parents[2] / "shared" / "published"
    folder = Path(os.environ.get("QRLTUI_PUBLISHED", beside_checkout))
    if not folder.is_dir():
        pytest.skip("the published data is absent; QRLTUI_PUBLISHED names its folder")
    return folder


@pytest.fixture
def runs_dir(tmp_path, monkeypatch):
    """An empty runs folder, which this process and its children use by default."""
    monkeypatch.setenv("QRLTUI_RUNS", str(tmp_path / "runs"))
    return tmp_path / "runs"


@pytest.fixture
def qrltui_process(runs_dir):
    """Runs the command in a process of its own, and checks its exit status."""

    def run(*words, status=0, **options):
        command = [sys.executable, "-P", "-m", "qrltui", *map(str, words)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run
