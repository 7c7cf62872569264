"""Checking that this machine can train. Each engine is tried in a process of its own."""

import json
import os
import platform
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec

from .agents.startup import choose_engine
from .machine import cores, total_memory
from .store.runs import Runs
from .text import counted, format_bytes

ENGINES = ("tensorflow", "jax")
_LIBRARIES = ("qrltui", "keras", "gymnasium", "textual", "pennylane", "piquasso")


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str


def examine(runs: Runs) -> list[Check]:
    machine = f"{platform.system()}, {counted(cores(), 'core')}, {format_bytes(total_memory())}"
    with ThreadPoolExecutor() as pool:
        engines = list(pool.map(_try_engine, ENGINES))
    return [
        Check("python", True, platform.python_version()),
        Check("machine", True, machine),
        *map(_library, _LIBRARIES),
        *engines,
        _runs_folder(runs),
    ]


def _library(name: str) -> Check:
    try:
        return Check(name, True, version(name))
    except PackageNotFoundError:
        return Check(name, False, "not installed; install qrltui again")


def _try_engine(name: str) -> Check:
    if not find_spec(name):
        return Check(name, any(map(find_spec, ENGINES)), "not installed")
    command = [sys.executable, "-P", "-m", __name__, name]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        last_line = done.stderr.strip().rpartition("\n")[2]
        return Check(name, False, last_line or f"ended with status {done.returncode}")
    found = json.loads(done.stdout.splitlines()[-1])
    detail = f"{found['version']}, on {found['device']}"
    if found["device"] == "cpu" and shutil.which("nvidia-smi"):
        extra = "cuda" if name == "tensorflow" else "jax-cuda"
        detail += f"; to use an NVIDIA GPU, install qrltui with its {extra} extra"
    if found["error"] > 1e-5:
        return Check(name, False, f"{detail}; a test circuit is off by {found['error']:.1e}")
    return Check(name, True, f"{detail}; a test circuit compiles and is right")


def _runs_folder(runs: Runs) -> Check:
    nearest = next(path for path in (runs.folder, *runs.folder.parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        return Check("runs", False, f"cannot write to {runs.folder}; use another --runs-dir")
    free = shutil.disk_usage(nearest).free
    return Check("runs", free > 1e8, f"{runs.folder}, {format_bytes(free)} free")


def _probe(name: str) -> None:
    """RY(x) on |0⟩, with all weights zero, must read cos x."""
    choose_engine(name)
    import numpy as np

    from .agents import engine
    from .agents.circuits.statevector import StateVectorSimulator
    from .agents.circuits.templates import qubit_policy

    simulator = StateVectorSimulator(qubit_policy(["RY"], layers=1), "float32")
    angles = np.linspace(0, 3, 8, dtype="float32")[None, None]
    scope, device = engine.device_scope("auto")
    with scope:
        run = engine.compiled(lambda weights, x: simulator.run(simulator.prepare(weights), x)[0])
        error = np.abs(np.asarray(run(np.zeros((1, 3), "float32"), angles)) - np.cos(angles)).max()
    print(json.dumps({"version": engine.version(), "device": device, "error": float(error)}))


if __name__ == "__main__":
    _probe(sys.argv[1])
