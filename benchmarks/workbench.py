"""How quickly the workbench opens and answers, measured from outside through a pseudo-terminal.

    python benchmarks/workbench.py [opening] [live]

A time ends when the expected text reaches the terminal.
"""

import fcntl
import os
import pty
import select
import shutil
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil

from qrltui import control, sources
from qrltui.drawing.curves import Curves
from qrltui.plan import make_plan
from qrltui.store.logs import EPISODE_COLUMNS, LogWriter
from qrltui.store.run import Run
from qrltui.store.runs import Runs

SIZES = ((80, 24), (160, 48))
ESCAPE, ENTER, UP, DOWN, RIGHT, LEFT = "\x1b", "\r", "\x1b[A", "\x1b[B", "\x1b[C", "\x1b[D"
# Each round ends where it began. A pair is a key and a text that only its answer draws.
MONITOR_KEYS = [
    ("2", "Critic loss"),
    ("3", "Latent space"),
    ("4", "encoding"),
    ("5", "observation"),
    ("1", "Playing now"),
    ("w", "1,000 episodes"),
    ("w", "not smoothed"),
    ("w", "of 10 episodes"),
    ("w", "of 100 episodes"),
]
BUILDER_KEYS = [
    (DOWN, "folder"),
    (UP, "A preset"),
    (RIGHT, "modes"),
    (LEFT, "qubits"),
]
SCREEN_KEYS = [
    ("p", "Decision"),
    (ESCAPE, "Monitor"),
    ("n", "Pipeline"),
    (ESCAPE, "Monitor"),
    ("?", "Keys"),
    (ESCAPE, "Overview"),
]


class Terminal:
    def __init__(self, descriptor: int, process: subprocess.Popen) -> None:
        self._descriptor, self.process = descriptor, psutil.Process(process.pid)

    def wait_for(self, text: str) -> None:
        seen, deadline = b"", time.monotonic() + 30
        while text.encode() not in seen:
            if not select.select([self._descriptor], [], [], deadline - time.monotonic())[0]:
                raise TimeoutError(f"{text!r} never appeared")
            seen += os.read(self._descriptor, 1 << 16)

    def idle(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            if select.select([self._descriptor], [], [], left)[0]:
                os.read(self._descriptor, 1 << 16)

    def answer_ms(self, key: str, text: str) -> float:
        self.idle(0.15)
        start = time.perf_counter()
        os.write(self._descriptor, key.encode())
        self.wait_for(text)
        return 1000 * (time.perf_counter() - start)

    def load(self, seconds: float) -> str:
        self.process.cpu_percent()
        self.idle(seconds)
        share, memory = self.process.cpu_percent(), self.process.memory_info().rss
        return f"{share:.1f}% of a core, {memory / 1e6:.0f} MB"


@contextmanager
def workbench(runs: Runs, *arguments: str, size: tuple[int, int] = SIZES[0]) -> Iterator[Terminal]:
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", size[1], size[0], 0, 0))
    env = os.environ | {"QRLTUI_RUNS": str(runs.folder), "TERM": "xterm-256color"}
    command = [sys.executable, "-m", "qrltui", *arguments]
    process = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=env)
    try:
        yield Terminal(ours, process)
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)


def report_opening(label: str, runs: Runs, text: str, *arguments: str) -> None:
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        with workbench(runs, *arguments) as terminal:
            terminal.wait_for(text)
            seconds.append(time.perf_counter() - start)
            terminal.idle(0.3)
            load = terminal.load(4) if len(seconds) == 3 else ""
    print(f"{label}: {statistics.median(seconds):.2f} s; then idle, {load}")


def report_keys(label: str, terminal: Terminal, keys: list[tuple[str, str]], rounds: int) -> None:
    # Escape alone is held back by design, in case it begins an arrow key's sequence.
    timed = [(key, terminal.answer_ms(key, text)) for _ in range(rounds) for key, text in keys]
    times = [ms for key, ms in timed if key != ESCAPE]
    print(f"  {label}: median {np.median(times):.0f} ms, 90% {np.percentile(times, 90):.0f} ms")


def finished_run(runs: Runs, name: str, seeds: int, count: int = 0) -> Run:
    plan = make_plan(sources.combine("cartpole-qubit", {"run.seeds": seeds}))
    with runs.creating(name, plan) as draft:
        pretend_finished(draft, count)
    return runs.find(name)


def pretend_finished(run: Run, count: int) -> None:
    """With `count` episodes in its log."""
    status = run.stored_status()
    status.state, status.steps, status.mean_return = "finished", status.total_steps, 321.0
    status.sparkline = np.linspace(20, 321, 40).tolist()
    run.write_status(status)
    LogWriter(run.episodes_path, EPISODE_COLUMNS).append(episodes(0, count, len(status.seeds)))


def many_runs(runs: Runs, count: int) -> Runs:
    first = finished_run(runs, "run-0", 1)
    for number in range(1, count):
        shutil.copytree(first.path, runs.folder / f"run-{number}")
    return runs


def episodes(first: int, count: int, seeds: int) -> dict[str, np.ndarray]:
    index = np.arange(first, first + count)
    returns = np.random.default_rng(0).integers(10, 500, count).astype(float)
    columns = (
        index % seeds,
        index // seeds,
        20 * (index // seeds + 1),
        returns,
        returns,
        index / 1e3,
    )
    return dict(zip(EPISODE_COLUMNS, columns, strict=True))


def opening(folder: Path) -> None:
    report_opening("first screen", Runs(folder / "empty"), "No runs here yet")

    report_opening("1,000 runs", many_runs(Runs(folder / "many"), 1000), "1,000 runs")

    long = Runs(folder / "long")
    run = finished_run(long, "long", 8, 1_000_000)
    log = LogWriter(run.episodes_path, EPISODE_COLUMNS, run.episodes_path.stat().st_size)
    # The tick 2M appears only once the whole curve is drawn.
    report_opening("a million episodes", long, "2M", "watch", "long")

    curves, times = Curves.of_returns(run), []
    for more in range(4):
        start = time.perf_counter()
        curves.refresh()
        times.append(1000 * (time.perf_counter() - start))
        log.append(episodes(1_000_000 + 1000 * more, 1000, 8))
    print(f"reading that log: {times[0]:.0f} ms; 1,000 new lines: {np.median(times[1:]):.1f} ms")


def live(folder: Path) -> None:
    runs = Runs(folder / "live")
    plan = make_plan(sources.combine("cartpole-qubit", {"run.seeds": 8, "run.steps": 10**9}))
    job = control.new_job(runs, plan, "live")
    control.detach(job)
    try:
        while job.run.is_busy and not job.run.recording_path().exists():
            time.sleep(0.2)
        for size in SIZES:
            print(f"{size[0]}x{size[1]}, while 8 seeds train:")
            with workbench(runs, "watch", "live", size=size) as terminal:
                terminal.wait_for("running")
                terminal.idle(1)
                print(f"  monitor: {terminal.load(8)}")
                report_keys("monitor keys", terminal, MONITOR_KEYS, 3)
                report_keys("opening a screen", terminal, SCREEN_KEYS, 3)
                terminal.answer_ms("n", "Pipeline")
                report_keys("builder keys", terminal, BUILDER_KEYS, 4)
    finally:
        control.request_stop(job.run)
        control.wait_until_idle(job.run)
    with workbench(runs, "watch", "live") as terminal:
        terminal.wait_for("stopped")
        terminal.idle(11)
        print(f"monitor of that run once stopped: {terminal.load(4)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in sys.argv[1:] or ("opening", "live"):
            {"opening": opening, "live": live}[part](Path(scratch))
