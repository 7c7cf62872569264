"""Kill `qrltui train` and `resume` with SIGKILL, and compare each run with an unbroken one.

    python benchmarks/kills.py [--kills 100] [--seed 0] [CASE...]

A save takes milliseconds, so moments are drawn by phase: a random time into start-up or training,
or the instant that a draft folder or a half-written checkpoint appears. Where each kill really
landed is read from the folder afterwards. Exits with status 1 if any run differs.
"""

import argparse
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np

from qrltui.processes import module_command
from qrltui.store.files import load_arrays
from qrltui.store.run import Run
from qrltui.store.runs import Runs

CASES = {
    "ppo": "cartpole-qubit --engine jax",
    "dqn": "cartpole-dqn --engine jax --set dqn.replay=20000",
    "reinforce": "cartpole-reinforce --engine jax",
    "a2c": "cartpole-a2c --engine jax",
    "a3c": "cartpole-a3c --engine jax",
    "evolution": "cartpole-evolution --engine jax",
    "photonic": "cartpole-qumode --engine jax",
    "search": "cartpole-evoqas --engine jax --set search.steps=100000",
    "tensorflow": "cartpole-qubit --engine tensorflow",
}
COMMON = "--seeds 2 --device cpu --set env.max_steps=50"
ENDLESS = 10**10
AIMS = {"start-up": 4, "training": 3, "saving": 3}
# Long enough for a save or two.
TRAINING_SECONDS = 3.5


class Victim:
    def __init__(self, runs: Runs, case: str, chance: random.Random) -> None:
        self.run, self._runs, self._chance = Run(runs.folder / case, case), runs, chance
        self._train = ["train", *CASES[case].split(), *COMMON.split()]
        self._train += [] if case == "search" else ["--layers", "1"]
        self._start_up = 3.0

    def kill(self, aim: str) -> str:
        """Returns the phase that the kill landed in."""
        run, self._began = self.run, time.time()
        new = [*self._train, "--name", run.name, "--steps", str(ENDLESS)]
        with self._start(*(["resume", run.name] if run.path.exists() else new)) as process:
            try:
                self._wait_for(aim, process)
            finally:
                process.kill()
        assert process.returncode == -signal.SIGKILL, f"{run.name} ended by itself"
        assert not run.path.exists() or run.status.state == "interrupted", run.status
        return self._phase()

    def differences(self) -> list[str]:
        """Finish the run a little beyond where it got to, and train its unbroken twin."""
        run, name = self.run, f"{self.run.name}-unbroken"
        furthest = max(int(run.metrics()["step"].max(initial=0)), run.config.search_total)
        steps = str(furthest + 20 * run.config.steps_per_update + 1024)
        for words in (["resume", run.name], [*self._train, "--name", name]):
            assert not self._start(*words, "--steps", steps).wait()
        ours, theirs = contents(run), contents(self._runs.find(name))
        found = [key for key in ours | theirs if not is_same(ours.get(key), theirs.get(key))]
        for seed in run.status.seeds:
            numbers = ours["episodes/episode"][ours["episodes/seed"] == seed.seed]
            if not seed.episodes or numbers.tolist() != list(range(seed.episodes)):
                found.append(f"the numbering of seed {seed.seed}")
        # A kill must never cost a checkpoint or a row.
        return found + sorted(set(run.status.notes) ^ set(self._runs.find(name).status.notes))

    def _start(self, *words: str) -> subprocess.Popen[bytes]:
        command = module_command("qrltui", *words, "--runs-dir", str(self._runs.folder))
        return subprocess.Popen(command, stdout=subprocess.DEVNULL)

    def _wait_for(self, aim: str, process: subprocess.Popen[bytes]) -> None:
        def until(condition: Callable[[], object], pause: float) -> None:
            while process.poll() is None and not condition():
                time.sleep(pause)

        if aim == "creation":
            until(lambda: self._drafts() or self.run.path.exists(), 0.0003)
        elif aim == "start-up":
            time.sleep(self._chance.uniform(0, self._start_up))
        else:
            # The first save comes at the end of compiling.
            is_first_save = aim == "saving" and self._chance.random() < 0.3
            states = ("compiling", "running") if is_first_save else ("running",)
            until(lambda: self.run.status.state in states, 0.02)
            if not is_first_save:
                self._start_up = time.time() - self._began
            if aim == "training":
                time.sleep(self._chance.uniform(0, TRAINING_SECONDS))
            else:
                name = self._chance.choice(["best", "latest"])
                until((self.run.path / f"checkpoints/.{name}.npz.partial").exists, 0.0003)
                time.sleep(self._chance.uniform(0, 0.003))

    def _drafts(self) -> list[Path]:
        return list(filter(self._is_fresh, self._runs.folder.glob(".qrltui/draft-*")))

    def _is_fresh(self, path: Path) -> bool:
        return written(path) > self._began

    def _phase(self) -> str:
        run = self.run
        if self._drafts():
            return "creating the folder"
        if not self._is_fresh(run.path / "status.json"):
            return "before the run was accepted"
        for name in ("best", "previous", "latest"):
            if (run.path / f"checkpoints/.{name}.npz.partial").exists():
                return f"writing {name}.npz"
        best, latest = (run.checkpoint_path(name) for name in ("best", "latest"))
        if self._is_fresh(best) and written(best) > written(latest):
            return "between best.npz and latest.npz"
        if any(run.path.rglob(".*.partial")):
            return "writing another file"
        return {"running": "training", "compiling": "compiling"}.get(
            run.stored_status().state, "loading the engine"
        )


def written(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except FileNotFoundError:
        return 0.0


def contents(run: Run) -> dict[str, np.ndarray]:
    """Both logs but for their times, and the whole training state."""
    logs = {"episodes": run.episodes(), "metrics": run.metrics()}
    found = {f"{n}/{key}": log[key] for n, log in logs.items() for key in log.keys() - {"seconds"}}
    saved = load_arrays(run.checkpoint_path())
    return found | {key: saved[key] for key in saved if not key.startswith("journal/")}


def is_same(one: np.ndarray | None, other: np.ndarray | None) -> bool:
    return one is not None and other is not None and np.array_equal(one, other, equal_nan=True)


def main(cases: list[str], kills: int, seed: int) -> bool:
    chance, phases, has_passed = random.Random(seed), Counter[str](), True
    with tempfile.TemporaryDirectory() as scratch:
        for number, case in enumerate(cases):
            victim, count = (
                Victim(Runs(scratch), case, chance),
                len(range(number, kills, len(cases))),
            )
            drawn = chance.choices(list(AIMS), list(AIMS.values()), k=count - 2)
            # Each run is killed as it is made, and at least once as it trains.
            phases.update(victim.kill(aim) for aim in ["creation", *drawn, "training"])
            differences, status = victim.differences(), victim.run.status
            episodes = sum(one.episodes for one in status.seeds)
            verdict = f"DIFFERS in {', '.join(differences)}" if differences else "identical"
            print(
                f"{case}: {count} kills, {status.steps:,} steps, {episodes:,} episodes: {verdict}"
            )
            has_passed &= not differences
    print("| Killed while | Kills |\n|---|---|")
    for phase, count in phases.most_common():
        print(f"| {phase} | {count} |")
    return has_passed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), metavar="|".join(CASES))
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    sys.exit(not main(given.cases, given.kills, given.seed))
