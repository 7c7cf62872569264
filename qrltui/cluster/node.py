"""The process on a node: it trains one trial after another, in folders of its own."""

import gc
import os
import shutil
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import ExitStack
from typing import NamedTuple

from ..agents.startup import claim_one_device
from ..config import format_value, validate
from ..envs.errors import InputError
from ..envs.trust import lend
from ..named_code import named_code
from ..store.files import replace_text
from ..store.job import Job
from ..store.run import CONFIG, Run
from ..store.status import Status
from ..worker.jobs import GROUPS_PER_PROCESS, work
from . import mirror
from .luggage import Luggage
from .mirror import Change
from .scratch import go_home, keep_to_cores, scratch_folder

_SECONDS_PER_REPORT = 0.5


class News(NamedTuple):
    changes: dict[str, list[Change]]
    """By run name."""
    is_over: bool
    is_spent: bool
    """The process has compiled so much that a fresh one should take its place."""
    problem: str
    """A traceback, if the worker itself raised."""


class Node:
    """The worker has a thread of its own, so that the driver is answered while it trains."""

    def __init__(self, cpus: int, has_gpu: bool, home: str) -> None:
        self._held = ExitStack()
        for claim in keep_to_cores(cpus):
            self._held.enter_context(claim)
        self._folder = self._held.enter_context(scratch_folder())
        claim_one_device("gpu" if has_gpu else "cpu")
        go_home(home)
        self._compiles = 0
        self._has_news = threading.Condition()

    def ready(self, mismatch: Callable[[], str] | None) -> str:
        """The node's name. It may have joined after the driver checked the cluster."""
        host = os.uname().nodename
        if mismatch and (found := mismatch()):
            raise InputError(f"on the node {host}, {found}.")
        return host

    def start(self, folders: dict[str, list[Change]], luggage: Luggage) -> News:
        gc.collect()  # The arrays of the last trial.
        shutil.rmtree(self._folder / "runs", ignore_errors=True)
        self._moved = luggage.unpack(self._folder / "luggage")
        self._runs = {
            name: self._set_up(str(number), files)
            for number, (name, files) in enumerate(folders.items())
        }
        self._followers = {name: mirror.Follower(run.path) for name, run in self._runs.items()}
        self._changes: dict[str, list[Change]] = {}
        self._running: dict[str, int] = {}
        self._is_over, self._problem, self._due, self._was_compiling = False, "", 0.0, False
        jobs = [Job(run, run.lock()) for run in self._runs.values()]
        threading.Thread(target=self._work, args=(jobs,), daemon=True).start()
        return self.news([])

    def news(self, stops: list[str]) -> News:
        """Ask the runs `stops` to save and end, and wait a moment for something to report."""
        for name in stops:
            self._runs[name].stop_path.touch()
        with self._has_news:
            self._has_news.wait_for(lambda: self._changes or self._is_over, _SECONDS_PER_REPORT)
            if self._is_over or (not self._changes and self._is_quiet()):
                self._collect()
            changes, self._changes = self._changes, {}
            is_spent = self._compiles >= GROUPS_PER_PROCESS
            return News(changes, self._is_over, is_spent, self._problem)

    def close(self) -> None:
        self._held.close()

    def _set_up(self, name: str, files: list[Change]) -> Run:
        run = Run(self._folder / "runs" / name, name)
        for folder in ("checkpoints", "recordings"):
            (run.path / folder).mkdir(parents=True)
        mirror.apply(run.path, files, may_define=True)
        choices = run.config.as_choices()
        # The driver sends only what its user trusts.
        lend(named_code(choices))
        if place := self._moved.get(choices["autoencoder.pretrained"]):
            config = validate(choices | {"autoencoder.pretrained": place})
            replace_text(run.path / CONFIG, config.as_toml())
        return run

    def _work(self, jobs: list[Job]) -> None:
        try:
            work(jobs, self._watch)
        except BaseException:
            self._problem = traceback.format_exc()
        with self._has_news:
            self._is_over = True
            self._has_news.notify()

    def _watch(self, run: Run, status: Status) -> None:
        """Here the worker is between saves, so the runs of a call have equal checkpoints.

        That lets them share a call again if this node is lost.
        """
        self._compiles += self._was_compiling and status.state != "compiling"
        self._was_compiling = status.state == "compiling"
        self._running.pop(run.name, None)
        if status.state == "running":
            self._running[run.name] = status.steps
        # They publish in turn, and one that reached a rung ahead of the rest would have no rivals.
        is_level = len(set(self._running.values())) <= 1
        with self._has_news:
            if is_level and time.monotonic() >= self._due and not self._changes:
                self._collect()
                self._has_news.notify()

    def _is_quiet(self) -> bool:
        """As it is while the worker compiles, or is in a long call."""
        if time.monotonic() < self._due + _SECONDS_PER_REPORT:
            return False
        try:
            written = max(follower.last_written() for follower in self._followers.values())
        except FileNotFoundError:
            return False
        return time.time() > written + _SECONDS_PER_REPORT

    def _collect(self) -> None:
        began = time.thread_time()
        for name, follower in self._followers.items():
            if changes := follower.changes():
                self._changes.setdefault(name, []).extend(map(self._as_at_home, changes))
        # Reporting takes at most a fiftieth of the time.
        self._due = time.monotonic() + max(_SECONDS_PER_REPORT, 50 * (time.thread_time() - began))

    def _as_at_home(self, change: Change) -> Change:
        """A search writes its winners as configs, which must not point into this node."""
        if not (change.content and change.name.endswith(".toml")):
            return change
        text = change.content.decode()
        for home, here in self._moved.items():
            old, new = (format_value([path])[1:-1] for path in (here, home))
            text = text.replace(old, new)
        return change._replace(content=text.encode())
