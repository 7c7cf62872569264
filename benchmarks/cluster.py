"""Sweeps on Ray: the same results after the loss of a node, and what scheduling costs.

    python benchmarks/cluster.py loss        64 variants on two nodes, one of which is killed
    python benchmarks/cluster.py overhead    trials of a minute, with and without Ray

Each exits with 1 if its claim fails. Both need Linux and two cores, and use only 127.0.0.1.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil

from qrltui.cluster import instance
from qrltui.cluster.scratch import scratch_folder
from qrltui.processes import module_command
from qrltui.store.files import load_arrays, under
from qrltui.store.run import Run
from qrltui.store.runs import Runs

MOST_OVERHEAD = 0.10
LONGEST_TRIAL = 1.15
"""As a multiple of --seconds."""


def qrltui(runs: Runs, *words: object, cores: list[int] | None = None) -> subprocess.Popen:
    return subprocess.Popen(
        module_command("qrltui", *map(str, words), "--runs-dir", str(runs.folder)),
        stdout=subprocess.DEVNULL,
        preexec_fn=cores and (lambda: os.sched_setaffinity(0, cores)),
    )


def finish(*commands: subprocess.Popen) -> None:
    for command in commands:
        if command.wait():
            sys.exit(f"This failed: {command.args}")


@contextmanager
def two_nodes() -> Iterator:
    """A head and a second node, of one core each. Child processes inherit its token."""
    instance.isolate()
    from ray.cluster_utils import Cluster

    with scratch_folder(for_sockets=True) as folder, instance.without_services():
        # Ray would leave this cluster's address in /tmp/ray, for other programs to join.
        os.environ["RAY_TMPDIR"] = str(folder)
        (folder / "ray").mkdir()
        cluster = Cluster()
        try:
            for _ in range(2):
                cluster.add_node(num_cpus=1, temp_dir=str(folder), **instance.NODE_OPTIONS)
            yield cluster
        finally:
            cluster.shutdown()


def kill(node) -> None:
    """As in a power cut: the raylet, its agents and its workers, with no chance to save."""
    raylet = psutil.Process(node.all_processes["raylet"][0].process.pid)
    for process in [raylet, *raylet.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def saved_steps(run: Run) -> int:
    path = run.checkpoint_path()
    return int(load_arrays(path)["step"][0]) if path.exists() else 0


def differences(ours: Run, theirs: Run) -> list[str]:
    """Which of the episodes and weights are not bit for bit the same."""
    episodes = [run.episodes() for run in (ours, theirs)]
    weights = [under("weights", load_arrays(run.checkpoint_path())) for run in (ours, theirs)]
    return [
        key
        for one, other in (episodes, weights)
        for key in (one.keys() | other.keys()) - {"seconds"}
        if not np.array_equal(one.get(key), other.get(key))
    ]


def loss(runs: Runs, options: argparse.Namespace) -> bool:
    sweep = ["sweep", "cartpole-qubit", "--seeds", 1, "--steps", options.steps]
    sweep += ["--engine", options.engine, "--device", "cpu"]
    sweep += ["--vary", "learner.learning_rate=log:1e-3:3e-2:8"]
    sweep += ["--vary", "autoencoder.c_ae=uniform:0:0.7:8"]
    finish(qrltui(runs, *sweep, "--name", "local", cores=sorted(os.sched_getaffinity(0))[:2]))
    with two_nodes() as cluster:
        command = qrltui(runs, *sweep, "--name", "ray", "--address", cluster.address)
        # Until both nodes have sent checkpoints from well into training.
        while min(map(saved_steps, runs.group("ray")[::63]), default=0) < options.steps / 5:
            if command.poll() is not None:
                sys.exit("The sweep ended before the node could be killed. Raise --steps.")
            time.sleep(1)
        (victim,) = cluster.worker_nodes
        kill(victim)
        reached = [run.status.steps for run in runs.group("ray")]
        finish(command)
    local, on_ray = runs.group("local"), runs.group("ray")
    differing = {ours.name: differences(ours, one) for ours, one in zip(on_ray, local, strict=True)}
    found = {
        "variants": len(on_ray),
        "finished": sum(run.status.state == "finished" for run in on_ray),
        "steps_at_the_kill": [min(reached), max(reached)],
        "restarted": sum(any("lost" in note for note in run.status.notes) for run in on_ray),
        "episodes": sum(len(run.episodes()["step"]) for run in on_ray),
        "identical": sum(not keys for keys in differing.values()),
        "differing": {name: keys for name, keys in differing.items() if keys},
    }
    print(json.dumps(found, indent=2))
    was_midway = found["restarted"] > 0 and max(reached) < options.steps
    return was_midway and found["finished"] == found["identical"] == 64


def overhead(runs: Runs, options: argparse.Namespace) -> bool:
    """Two trials in turn on each of two cores. Without Ray, each core has one `qrltui sweep`.

    So both sides load the engine once for each core, and compile once for each trial. The time
    is that of the whole commands, Ray's start and end included.
    """
    cores = sorted(os.sched_getaffinity(0))[:2]
    agent = ["cartpole-qubit", "--seeds", 4, "--engine", options.engine, "--device", "cpu"]
    # The rate of training, and a compile cache that is equally warm for both sides.
    probe = ["sweep", *agent, "--steps", options.probe_steps, "--vary", "run.seed=0"]
    finish(*(qrltui(runs, *probe, "--name", f"probe{core}", cores=[core]) for core in cores))
    rate = options.probe_steps / runs.group(f"probe{cores[0]}")[0].status.seconds
    steps = round(rate * options.seconds)

    def sweep(name: str, trials: range, own: list[int], *flags: object) -> subprocess.Popen:
        # Runs of different lengths do not share a call, so each is a trial.
        lengths = ",".join(str(steps + trial) for trial in trials)
        words = ["sweep", *agent, "--vary", f"run.steps={lengths}", "--name", name, *flags]
        return qrltui(runs, *words, cores=own)

    began = time.monotonic()
    finish(*(sweep(f"plain/{n}", range(n, 4, 2), [core]) for n, core in enumerate(cores)))
    between = time.monotonic()
    finish(sweep("ray", range(4), cores, "--executor", "ray"))
    seconds = {"plain": between - began, "ray": time.monotonic() - between}
    found = {
        "steps": steps,
        "seconds": seconds,
        "training_seconds": {
            name: [round(run.status.seconds, 1) for run in runs.group(name)] for name in seconds
        },
        "finished": sum(run.status.state == "finished" for n in seconds for run in runs.group(n)),
        "overhead": seconds["ray"] / seconds["plain"] - 1,
    }
    print(json.dumps(found, indent=2))
    # Longer trials would hide the fixed costs.
    if np.mean(found["training_seconds"]["plain"]) > LONGEST_TRIAL * options.seconds:
        sys.exit("The trials took too long to tell. Repeat on an idle machine.")
    return found["finished"] == 8 and found["overhead"] < MOST_OVERHEAD


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("part", choices=["loss", "overhead"])
    parser.add_argument("--engine", default="jax")
    parser.add_argument("--steps", type=int, default=100_000, help="of a variant, for loss")
    parser.add_argument("--seconds", type=float, default=60, help="of a trial, for overhead")
    parser.add_argument("--probe-steps", type=int, default=400_000, help="to find that length")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        holds = {"loss": loss, "overhead": overhead}[options.part](Runs(Path(folder)), options)
    sys.exit(0 if holds else 1)


if __name__ == "__main__":
    main()
