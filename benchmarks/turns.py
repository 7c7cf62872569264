"""Contenders that take turns, so that a slow spell of the machine hits them alike.

Each is a process of its own, which prints a line of JSON when it is ready and another whenever it
is asked for a timing. Needs Linux and uv.
"""

import contextlib
import json
import os
import resource
import select
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from typing import Any


class Worker:
    """A contender's process. After a failure or a timeout, `problem` says which."""

    def __init__(self, name: str, command: list[str], limit: float, log: Any) -> None:
        self.name, self.limit, self.log, self.problem = name, limit, log, ""
        self.first: Any = None
        self.samples: list[dict[str, float]] = []
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            bufsize=0,
            env={**os.environ, "JAX_TRACEBACK_FILTERING": "off", "QRLTUI_CACHE": "off"},
            start_new_session=True,
        )

    def receive(self) -> Any:
        if not select.select([self.process.stdout], [], [], self.limit)[0]:
            self.problem = f"over {self.limit:g} s"
        elif line := self.process.stdout.readline():
            return json.loads(line)
        else:
            self.log.seek(0)
            last_words = self.log.read().strip().rpartition("\n")[2][:100]
            self.problem = f"failed with status {self.process.wait()}: {last_words}"
        self.stop()
        return None

    def sample(self) -> None:
        if not self.problem:
            self.process.stdin.write(b"\n")
            self.samples.append(self.receive())

    def stop(self) -> None:
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()


def take_turns(commands: dict[str, list[str]], repeats: int, limit: float) -> list[Worker]:
    """Start the commands one by one, then ask each in turn for a timing, `repeats` times."""
    workers = []
    with contextlib.ExitStack() as stack:
        for name, command in commands.items():
            worker = Worker(name, command, limit, stack.enter_context(tempfile.TemporaryFile("w+")))
            stack.callback(worker.stop)
            worker.first = worker.receive()
            workers.append(worker)
        for _ in range(repeats):
            for worker in workers:
                worker.sample()
    return workers


def open_channel() -> Callable[[dict[str, Any]], None]:
    """The worker's side: a function that sends a reply and then waits for the next turn."""
    channel = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # Whatever a library prints must not pass for a reply.

    def send(reply: dict[str, Any]) -> None:
        print(json.dumps(reply), file=channel)
        if not sys.stdin.readline():
            sys.exit()

    return send


def answer(replies: Iterator[dict[str, Any]]) -> None:
    send = open_channel()
    for reply in replies:
        send(reply)


def python_with(packages: Sequence[str]) -> list[str]:
    """Python in an environment that holds only `packages`, or without any, this project's."""
    if not packages:
        return [sys.executable]
    version = f"--python={sys.version_info.major}.{sys.version_info.minor}"
    wanted = [f"--with={package}" for package in packages]
    return ["uv", "run", "--quiet", "--isolated", "--no-project", version, *wanted, "python"]


def install(packages: Sequence[str]) -> None:
    """Ahead of time, because installing must not count toward a time limit."""
    subprocess.run([*python_with(packages), "-c", ""], check=True)


def confine(cores: int | None) -> int:
    """Keep this process and its workers to at most `cores` cores. Returns how many they have."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])
    return len(os.sched_getaffinity(0))


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def print_header(columns: Sequence[str]) -> None:
    print_row(*columns)
    print_row(*["---"] * len(columns))


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)
