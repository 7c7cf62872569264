"""What each engine finds on this machine. Each is tried in a process of its own."""

import json
import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from importlib.util import find_spec

from .agents.startup import choose_engine
from .envs.extras import install_line
from .processes import child, last_words

ENGINES = ("tensorflow", "jax")
_GPU_EXTRAS = {"tensorflow": "cuda", "jax": "jax-cuda"}


@dataclass(frozen=True)
class Engine:
    name: str
    is_installed: bool = True
    version: str = ""
    gpu: str | None = None
    """The model of the GPU that a run would take."""
    problem: str = ""
    """Why it cannot train, if it cannot."""

    @property
    def description(self) -> str:
        if self.problem:
            return self.problem
        if self.gpu:
            return f"{self.version}, on cpu and gpu ({self.gpu})"
        advice = f"; to use an NVIDIA GPU: {install_line(_GPU_EXTRAS[self.name])}"
        return f"{self.version}, on cpu; no GPU found{advice * bool(shutil.which('nvidia-smi'))}"


def try_engines(names: Sequence[str] = ENGINES) -> list[Engine]:
    with ExitStack() as stack:
        probes = {n: stack.enter_context(child(__name__, n)) for n in filter(find_spec, names)}
        return [_outcome(name, probes.get(name)) for name in names]


def _outcome(name: str, probe: subprocess.Popen[str] | None) -> Engine:
    if probe is None:
        return Engine(name, is_installed=False, problem="not installed")
    output, errors = probe.communicate()
    if probe.returncode:
        return Engine(name, problem=last_words(errors, probe.returncode))
    return Engine(name, **json.loads(output.splitlines()[-1]))


def _probe(name: str) -> None:
    """RY(x) on |0⟩, with all weights zero, must read cos x."""
    choose_engine(name)
    import numpy as np

    from .agents import engine
    from .agents.circuits.statevector import StateVectorSimulator
    from .agents.circuits.templates import qubit_policy

    simulator = StateVectorSimulator(qubit_policy(["RY"], layers=1), "float32")
    angles = np.linspace(0, 3, 8, dtype="float32")[None, None]
    gpu = next(iter(engine.gpus()), None)
    with engine.device_scope("gpu" if gpu else "cpu")[0]:
        run = engine.compiled(lambda weights, x: simulator.run(simulator.prepare(weights), x)[0])
        error = np.abs(np.asarray(run(np.zeros((1, 3), "float32"), angles)) - np.cos(angles)).max()
    problem = "" if error <= 1e-5 else f"a test circuit is off by {error:.1e}"
    print(json.dumps({"version": engine.version(), "gpu": gpu, "problem": problem}))


if __name__ == "__main__":
    _probe(sys.argv[1])
