"""Every command and Python call, timed on a small and a large input. Run it on a quiet machine.

    python benchmarks/survey.py [solving] [commands] [playing] [python] [host] [scaling]

A time is the median of --repeats, with the range; a command that takes over a second runs once.
Each part begins with an empty compile cache. `import` is timed if QRLTUI_PUBLISHED names the
authors' data. workbench.py covers the screens, and `qrltui bench` the speed of training.
"""

import argparse
import os
import shlex
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from functools import cache, partial
from pathlib import Path
from timeit import timeit

import gymnasium
import numpy as np
from learning import SOLVED, WINDOW
from turns import print_header, print_row
from workbench import finished_run, many_runs, pretend_finished

import qrltui
from qrltui.analysis.measures import SeedCurve, episodes_to
from qrltui.bench.trials import run_trial
from qrltui.envs.making import make_env
from qrltui.processes import module_command
from qrltui.sources import combine
from qrltui.store.run import Run
from qrltui.store.runs import Runs
from qrltui.sweeps.axes import parse_axes
from qrltui.sweeps.search import Search
from qrltui.sweeps.sweep import plan_sweep
from qrltui.text import counted

SOLVING = ("cartpole-qubit", "cartpole-qumode", "maze-qubit", "maze-qumode")
UNTUNED_SEED = 1000
HOST_ENV = "Acrobot-v1"
# Any keyword argument keeps a built-in environment on the host.
ON_HOST = {"env.id": HOST_ENV, "env.kwargs.render_mode": "rgb_array"}
GRID = "--vary learner.learning_rate=log:1e-3:1e-1:{0} --vary learner.clip=uniform:0.1:0.3:{0}"
# A command, what makes its input large, and its small and large form.
COMMANDS = [
    ("--help", "", "--help", ""),
    ("presets", "", "presets", ""),
    ("settings", "", "settings", ""),
    (
        "train --dry-run",
        "1,024 seeds of 6 modes at cutoff 10",
        "train --dry-run",
        "train maze-qumode --seeds 1024 --set circuit.cutoff=10 --set run.memory_gb=1e3 --dry-run",
    ),
    ("list", "1,000 runs", "list --runs-dir one", "list --runs-dir many"),
    ("list --json", "1,000 runs", "list --json --runs-dir one", "list --json --runs-dir many"),
    ("show", "a million episodes", "show short", "show long"),
    ("show --json", "1,024 seeds", "show short --json", "show wide --json"),
    ("overlay", "a million episodes", "overlay short", "overlay long short"),
    ("compare", "a million episodes", "compare short", "compare long"),
    ("compare", "1,024 seeds", "", "compare wide short"),
    ("compare FILE.csv", "a million rows", "compare short.csv", "compare long.csv"),
    (
        "compare -o",
        "a million episodes",
        "compare short --force -o out.png",
        "compare long short --force -o out.png",
    ),
    (
        "sweep --dry-run",
        "1,024 variants",
        f"sweep cartpole-qubit {GRID.format(2)} --dry-run",
        f"sweep cartpole-qubit {GRID.format(32)} --dry-run",
    ),
    ("sweep --report", "256 variants of 8 seeds", "sweep grid2 --report", "sweep grid16 --report"),
    (
        "sweep --rank-by aulc",
        "256 variants of 8 seeds",
        "sweep grid2 --report --rank-by aulc",
        "sweep grid16 --report --rank-by aulc",
    ),
    ("sweep --list", "260 variants", "", "sweep --list"),
    (
        "reproduce --dry-run",
        "12 variants",
        "reproduce fig6 --quick --dry-run",
        "reproduce fig7 --dry-run",
    ),
]
REFUSALS = [
    "train no-such-preset",
    "train --env NoSuch-v0",
    "train --backend qumode --latent 20 --set circuit.cutoff=20",
    "show no-such-run --runs-dir many",
]


# A preset, the setting that grows tenfold, and where it starts.
SCALING = [
    ("cartpole-qubit", "run.seeds", 8),
    ("cartpole-qubit", "run.seeds", 80),
    ("cartpole-qubit", "circuit.layers", 3),
    ("cartpole-qumode", "circuit.layers", 2),
]


def command(line: str, status: int = 0) -> float:
    """Seconds from the start of `qrltui LINE` to its end."""
    began = time.perf_counter()
    done = subprocess.run(module_command("qrltui", *shlex.split(line)), capture_output=True)
    assert done.returncode == status, (line, done.stderr.decode())
    return time.perf_counter() - began


def duration(*samples: float) -> str:
    middle = statistics.median(samples)
    scale, unit = (1, "s") if middle >= 0.1 else (1e3, "ms") if middle >= 1e-3 else (1e6, "µs")
    middle, low, high = (float(f"{scale * x:.3g}") for x in (middle, min(samples), max(samples)))
    return f"{middle:g} {unit}" + f" ({low:g} to {high:g})" * (len(samples) > 1)


def seconds_to_solve(preset: str, name: str, engine: str) -> str:
    """Until the log on disk shows a solved seed. The run is then stopped."""
    level = SOLVED[preset.partition("-")[0]]
    words = f"train {preset} --seed {UNTUNED_SEED} --name {name} --engine {engine}".split()
    run, began = Run(Runs().folder / name, name), time.perf_counter()
    log, returns = run.episode_log(), np.empty(0)
    with subprocess.Popen(module_command("qrltui", *words), stdout=subprocess.DEVNULL) as process:
        is_training = True
        while is_training:
            time.sleep(0.1)
            is_training = process.poll() is None
            returns = np.append(returns, log.read_new()[1]["return"])
            if np.isfinite(episodes_to(SeedCurve(0, returns), level, WINDOW)):
                process.terminate()
                return duration(time.perf_counter() - began)
    return "not solved"


def solving(engine: str, repeats: int) -> None:
    print_header([f"Seed {UNTUNED_SEED} solved, from the command's start", "First", "Repeated"])
    for preset in SOLVING:
        times = [seconds_to_solve(preset, f"{preset}-{attempt}", engine) for attempt in (1, 2)]
        print_row(f"`{preset}`", *times)


def make_stored_inputs() -> None:
    runs = Runs()
    finished_run(Runs("one"), "run", 1)
    many_runs(Runs("many"), 1000)
    for name, count in (("short", 4000), ("long", 1_000_000)):
        shutil.copy(finished_run(runs, name, 8, count).episodes_path, f"{name}.csv")
    finished_run(runs, "wide", 1024, 500 * 1024)
    for side in (2, 16):
        axes = parse_axes(GRID.format(side).split()[1::2])
        sweep = plan_sweep(Search("cartpole-qubit", {"run.seeds": 8}, axes), runs, f"grid{side}")
        for job in sweep.make_jobs(sweep.to_train()):
            pretend_finished(job.run, 4000)
            job.lock.close()


def commands(engine: str, repeats: int) -> None:
    def timed(line: str, status: int = 0) -> str:
        if not line:
            return ""
        times = [command(line, status)]
        while len(times) < repeats and times[0] < 1:
            times.append(command(line, status))
        return duration(*times)

    make_stored_inputs()
    print_header(["Command", "Small", "Large", "The large input"])
    for label, about, small, large in COMMANDS:
        print_row(f"`{label}`", timed(small), timed(large), about)
    for label, line in (("rename", "rename run-{0} new-{0}"), ("delete", "delete new-{0} --yes")):
        times = [command(f"{line.format(n)} --runs-dir many") for n in range(repeats)]
        print_row(f"`{label}`", "", duration(*times), "1,000 runs")
    for line in REFUSALS:
        print_row(f"Refusing `{line}`", timed(line, status=2), "", "")


def playing(engine: str, repeats: int) -> None:
    """The commands that load an engine."""

    def report(line: str, options: str = f"--engine {engine}") -> None:
        print_row(f"`{line}`", duration(command(f"{line} {options}")))

    print_header(["Command", "Time"])
    report("doctor", "")
    report("train cartpole-qubit --seeds 8 --name pole")
    report("eval pole")
    report("eval pole --episodes 1000")
    report("replay pole")
    report("replay pole --recorded last")
    report("verify pole")
    report("diagnose pole")
    report("robustness pole")
    for suffix in ("qasm", "py", "svg", "gif"):
        report(f"export pole -o pole.{suffix}")
    report("resume pole --steps 110k")
    report("resume pole --steps 1e9 --detach")
    run = Runs().find("pole")
    while run.is_busy and run.status.state != "running":
        time.sleep(0.1)
    report("stop pole", "")
    report("pretrain maze-qubit")
    report("train maze-qumode --seeds 2 --steps 2000 --name maze")
    for verb in ("eval", "verify", "diagnose", "robustness", "export"):
        report(f"{verb} maze")
    report(f"sweep cartpole-qubit --steps 50k {GRID.format(8)}")
    if published := os.environ.get("QRLTUI_PUBLISHED"):
        folder = Path(published, "experiments", "Maze-AE-6-qubit-l5")
        print_row("`import` of a published maze experiment", duration(command(f"import {folder}")))


def python(engine: str, repeats: int) -> None:
    """In this process, so only the first call pays for loading the engine."""

    def report(label: str, call: Callable[[], object], calls: int = 1) -> None:
        first = timeit(call, number=1)
        later = [timeit(call, number=calls) / calls for _ in range(repeats)]
        print_row(f"`{preset}`", label, duration(first), duration(*later))

    print_header(["Agent", "Call", "First", "Repeated"])
    for preset, batch in (("cartpole-qubit", 10_000), ("maze-qumode", 1000)):
        began = time.perf_counter()
        run = qrltui.train(preset, steps=2000, engine=engine)
        print_row(f"`{preset}`", "`train`, 2,000 steps", duration(time.perf_counter() - began), "")
        report("`load`", partial(qrltui.load, run))
        agent = qrltui.load(run)
        with make_env(run.config.env) as env:
            seen = env.reset(seed=0)[0]
        report("`predict`, one observation", partial(agent.predict, seen), calls=200)
        report("`predict`, 32", partial(agent.predict, np.stack([seen] * 32)), calls=10)
        report(f"`predict`, {batch:,}", partial(agent.predict, np.stack([seen] * batch)))
        report("`play`", agent.play)
        report("`evaluate`, 20 episodes", agent.evaluate)
        report("`Run.episodes`", run.episodes)


def host(engine: str, repeats: int) -> None:
    """An environment that Python steps, beside the same one with nothing to learn."""

    def bare(steps: int = 10_000) -> float:
        with gymnasium.make(HOST_ENV, disable_env_checker=True) as env:
            env.reset(seed=0)
            began = time.perf_counter()
            for action in np.random.default_rng(0).integers(3, size=steps).tolist():
                if any(env.step(action)[2:4]):
                    env.reset()
            return steps / (time.perf_counter() - began)

    def report(label: str, rates: list[float]) -> None:
        low, middle, high = min(rates), statistics.median(rates), max(rates)
        print_row(label, f"{middle:,.0f} ({low:,.0f} to {high:,.0f})")

    print_header([f"`{HOST_ENV}`", "Steps/s"])
    report("Bare Gymnasium, random actions", [bare() for _ in range(5)])
    for seeds in (1, 8):
        choices = combine(None, ON_HOST | {"run.seeds": seeds, "run.steps": 10**12})
        trial = run_trial(choices, engine, "cpu", repeats=5, seconds=0.6)
        assert not trial.error, trial.error
        report(f"Training, {counted(seeds, 'seed')}", trial.samples)


def scaling(engine: str, repeats: int) -> None:
    """What ten times the seeds, layers or steps costs, without start-up and compiling."""

    @cache
    def timed(preset: str, key: str, value: int) -> tuple[float, float]:
        """Seconds for 100,000 steps of each seed, and peak bytes."""
        choices = combine(preset, {"run.seeds": 8, "run.steps": 10**12, key: value})
        # A raised cutoff would be other work.
        choices["circuit.fixed_cutoff"] = True
        trial = run_trial(choices, engine, "cpu", repeats=5, seconds=0.6)
        assert not trial.error, trial.error
        return 1e5 * choices["run.seeds"] / trial.steps_per_second, trial.peak_memory_bytes

    def whole_run(steps: int) -> tuple[float, float]:
        words = f"train cartpole-qubit --seeds 8 --steps {steps} --name {steps} --engine {engine}"
        process = subprocess.Popen(
            module_command("qrltui", *words.split()),
            stdout=subprocess.DEVNULL,
            env=os.environ | {"QRLTUI_CACHE": "off"},
        )
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        return Runs().find(str(steps)).status.seconds, usage.ru_maxrss * 1024

    def report(preset: str, key: str, start: int, *both: tuple[float, float]) -> None:
        (short, least), (long, most) = both
        times, memory = f"{short:.3g} → {long:.3g} s", f"{least / 1e9:.2f} → {most / 1e9:.2f} GB"
        growth = f"`{key}` {start:,} → {10 * start:,}"
        print_row(f"`{preset}`", growth, times, f"{long / short:.1f}×", memory)

    print_header(["Preset", "Setting", "Training", "Ratio", "Peak memory"])
    for preset, key, start in SCALING:
        report(preset, key, start, timed(preset, key, start), timed(preset, key, 10 * start))
    report("cartpole-qubit", "run.steps", 200_000, whole_run(200_000), whole_run(2_000_000))


# `python` is last: once this process holds an engine, its children inherit that peak of memory.
PARTS = {part.__name__: part for part in (solving, commands, playing, host, scaling, python)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("parts", nargs="*", metavar="|".join(PARTS), default=list(PARTS))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--engine", default="tensorflow")
    chosen = parser.parse_args()
    if unknown := set(chosen.parts) - PARTS.keys():
        parser.error(f"there is no part {unknown.pop()}")
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        os.environ["QRLTUI_RUNS"] = str(Path(scratch, "runs"))
        # An installed copy has its bytecode.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        for part in chosen.parts:
            os.environ["QRLTUI_CACHE"] = str(Path(scratch, f"cache-{part}"))
            PARTS[part](chosen.engine, chosen.repeats)
            print()


if __name__ == "__main__":
    main()
