"""Whether memory stays flat in a long run, and costs grow no faster than the job.

    python benchmarks/soak.py [long] [scaling] [--minutes 30] [--engine tensorflow]

Exits with status 1 if a check fails. Run it on a quiet machine.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from workbench import SIZES, Terminal, workbench

from qrltui import control, sources
from qrltui.plan import make_plan
from qrltui.processes import module_command
from qrltui.store.run import Run
from qrltui.store.runs import Runs

FLAT, GROWTH = 0.10, 10
SAMPLES = 120
# The first fifth holds the start-up; the second is the level that the rest is held to.
SETTLED, LATER = slice(SAMPLES // 5, 2 * SAMPLES // 5), slice(2 * SAMPLES // 5, None)
# Episodes of at most 10 steps: each seed logs about 10,000.
USUAL = {"env.max_steps": 10, "run.seeds": 8, "run.steps": 100_000}
USUAL_RUNS = 20
Cost = tuple[float, float]
"""Processor seconds, and megabytes."""


def long(folder: Path, engine: str, minutes: float) -> bool:
    runs = Runs(folder / "long")
    chosen = {"run.seeds": 8, "run.steps": 10**11, "run.engine": engine, "run.device": "cpu"}
    # Short episodes make the log grow 25 times as fast as a solved CartPole's would.
    chosen["env.max_steps"] = 20
    job = control.new_job(runs, make_plan(sources.combine("cartpole-qubit", chosen)), "soak")
    control.detach(job)
    (worker,), run = psutil.Process().children(), job.run
    memory: dict[str, list[float]] = {"worker": [], "monitor": []}
    try:
        while run.is_busy and not run.recording_path().exists():
            time.sleep(0.2)
        with workbench(runs, "watch", run.name, size=SIZES[1]) as terminal:
            terminal.wait_for("running")
            for _ in range(SAMPLES):
                terminal.idle(60 * minutes / SAMPLES)
                memory["worker"].append(megabytes(worker))
                memory["monitor"].append(megabytes(terminal.process))
            is_alive = run.status.state == "running" and min(memory["monitor"]) > 0
    finally:
        if run.is_busy:
            control.request_stop(run)
        status = control.wait_until_idle(run)
    episodes = sum(seed.episodes for seed in status.seeds)
    logs = sum(path.stat().st_size for path in (run.episodes_path, run.metrics_path)) / 1e6
    print(f"{minutes:g} minutes on {engine}: {episodes:,} episodes, {logs:.0f} MB of logs")
    flat = [report_memory(name, samples) for name, samples in memory.items()]
    return is_alive and all(flat)


def megabytes(process: psutil.Process) -> float:
    return process.memory_info().rss / 1e6


def report_memory(name: str, samples: list[float]) -> bool:
    level, highest = statistics.median(samples[SETTLED]), max(samples[LATER])
    tenths = " ".join(f"{sample:.0f}" for sample in samples[:: SAMPLES // 10])
    print(
        f"  {name}: {level:.0f} MB once settled, at most {highest:.0f} MB afterwards "
        f"({highest / level - 1:+.1%}), {samples[-1]:.0f} MB at the end. By tenths: {tenths}"
    )
    return highest <= (1 + FLAT) * level


def scaling(folder: Path, engine: str, _: float) -> bool:
    def trained(name: str, changes: dict[str, int]) -> Run:
        runs = Runs(folder / name)
        settings = [f"--set={key}={value}" for key, value in (USUAL | changes).items()]
        words = ["train", "cartpole-classical", "--name", "study/0", "--engine", engine]
        command_cost(runs, *words, "--device", "cpu", *settings)
        return runs.find("study/0")

    def copied(run: Run, count: int) -> Run:
        runs = Runs(folder / f"{count}-runs")
        for number in range(count):
            shutil.copytree(run.path, runs.folder / f"study/{number}", copy_function=os.link)
        return runs.find("study/0")

    usual = trained("usual", {})
    tenfold = {key: {key: GROWTH * USUAL[key]} for key in ("run.steps", "run.seeds")}
    few, many = copied(usual, USUAL_RUNS), copied(usual, GROWTH * USUAL_RUNS)
    base = costs(usual)
    pairs = {
        "episodes": (base, costs(trained("episodes", tenfold["run.steps"]))),
        "seeds": (base, costs(trained("seeds", tenfold["run.seeds"]))),
        "runs": (costs(few), costs(many)),
    }
    print("| Ten times the | Of | Processor seconds | MB |\n|---|---|---|---|")
    ratios = []
    for name, (small, large) in pairs.items():
        for task in small:
            both = list(zip(small[task], large[task], strict=True))
            ratios += [after / before for before, after in both]
            cells = (
                f"{before:.1f} → {after:.1f} ({after / before:.1f}×)" for before, after in both
            )
            print(f"| {name} | {task} | {' | '.join(cells)} |")
    return max(ratios) <= GROWTH


def costs(run: Run) -> dict[str, Cost]:
    """`compare` takes the run's whole group, and `resume` makes one more update."""
    runs = Runs(run.path.parents[1])
    found = {
        "list": command_cost(runs, "list"),
        "show": command_cost(runs, "show", run.name),
        "compare": command_cost(runs, "compare", "study"),
    }
    with workbench(runs, size=SIZES[1]) as terminal:
        found["the list of runs"] = screen_cost(terminal, "finished")
    with workbench(runs, "watch", run.name, size=SIZES[1]) as terminal:
        found["the monitor"] = screen_cost(terminal, "finished")
    # The first time also fills the compile cache.
    for _ in range(2):
        steps = str(run.status.steps + 1)
        found["resume"] = command_cost(runs, "resume", run.name, "--steps", steps)
    return found


def command_cost(runs: Runs, *words: str) -> Cost:
    command = module_command("qrltui", *words, "--runs-dir", str(runs.folder))
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, process.returncode, used = os.wait4(process.pid, 0)
    if process.returncode:
        raise SystemExit(f"qrltui {' '.join(words)} failed")
    unit = 1 if sys.platform == "darwin" else 1024
    return used.ru_utime + used.ru_stime, used.ru_maxrss * unit / 1e6


def screen_cost(terminal: Terminal, text: str) -> Cost:
    """Until `text` shows, which is after the files have been read, and one second more."""
    terminal.wait_for(text)
    terminal.idle(1)
    return sum(terminal.process.cpu_times()[:2]), megabytes(terminal.process)


if __name__ == "__main__":
    parts = {"long": long, "scaling": scaling}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), metavar="|".join(parts))
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--engine", default="tensorflow")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        passed = [parts[name](Path(scratch), given.engine, given.minutes) for name in given.parts]
    print("passed" if all(passed) else "FAILED")
    sys.exit(not all(passed))
