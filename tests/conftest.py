import atexit
import gc
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import pytest

from qrltui.agents.startup import choose_engine

# Before any import that reads them, so that no test or child process touches the real home folder.
HOME = tempfile.mkdtemp(prefix="qrltui-tests-")
atexit.register(shutil.rmtree, HOME, ignore_errors=True)
os.environ["HOME"] = HOME
for kind in ("CONFIG", "STATE", "CACHE", "DATA"):
    os.environ[f"XDG_{kind}_HOME"] = f"{HOME}/{kind.lower()}"

# The tests mostly compile, and XLA does that sooner for slower code. Real runs must not reuse it.
os.environ["QRLTUI_CACHE"] = os.environ.setdefault("QRLTUI_TEST_CACHE", f"{HOME}/compiled")
QUICK = "--xla_backend_optimization_level=0 --xla_cpu_parallel_codegen_split_count=1"
if QUICK not in os.environ.setdefault("XLA_FLAGS", ""):
    os.environ["XLA_FLAGS"] = f"{QUICK} {os.environ['XLA_FLAGS']}".strip()
# Numba takes longer to compile Piquasso than Python takes to run it on circuits this small.
os.environ.setdefault("NUMBA_DISABLE_JIT", "1")
# Idle threads of the linear algebra spin, on the core of the other worker.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Tracing makes millions of objects, which the collector would walk again and again.
gc.set_threshold(100_000)

# Keras binds one engine to a process: KERAS_BACKEND=jax runs the same tests on JAX.
ENGINE = os.environ.get("KERAS_BACKEND", "tensorflow")
choose_engine(ENGINE)
# A shell's background job ignores Ctrl+C, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
# Likewise the hang-up under nohup. A handler that does nothing is not inherited.
if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
    signal.signal(signal.SIGHUP, lambda *_: None)

LONGEST = ("learners", "parts", "processes", "reproduce", "simulators", "tmux", "training")


def own_xla_flags():
    """JAX compiles twice as fast with one more flag, which TensorFlow would die of."""
    return "--xla_cpu_use_fusion_emitters=false " * (ENGINE == "jax") + os.environ["XLA_FLAGS"]


def pytest_sessionstart(session):
    """Load the engine, since a run in this process takes the one that is loaded."""
    if not session.config.pluginmanager.has_plugin("dsession"):
        engine = import_module("qrltui.agents.engine")
        # XLA reads its flags once, at the first compile.
        with patch.dict(os.environ, XLA_FLAGS=own_xla_flags()):
            engine.compiled(lambda x: x + 1)(1.0)


def pytest_collection_modifyitems(items):
    """The workers take files in turn, and end together if the short ones come last."""
    items.sort(key=lambda item: item.path.stem.removeprefix("test_") not in LONGEST)
    gc.freeze()


@pytest.fixture(scope="module", autouse=True)
def jax_precision(request):
    """Whichever files came before, the application starts without float64, as for a user."""
    if ENGINE == "jax":
        is_numerical = not request.path.is_relative_to(Path(__file__).parent / "qrltui")
        import_module("jax").config.update("jax_enable_x64", is_numerical)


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
def on_engine(monkeypatch):
    """The words that put a command on the tests' engine. No child may then load the other."""
    monkeypatch.setenv("XLA_FLAGS", own_xla_flags())
    return "--engine", ENGINE


@pytest.fixture
def qrltui_process(runs_dir):
    """Runs the command in a process of its own, and checks its exit status."""

    def run(*words, status=0, **options):
        command = [sys.executable, "-P", "-m", "qrltui", *map(str, words)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run
