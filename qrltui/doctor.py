"""Checking that this machine can train."""

import os
import platform
import shutil
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, version

from .engines import Engine, try_engines
from .machine import cores, total_memory
from .store.runs import Runs
from .text import counted, format_bytes

_LIBRARIES = ("qrltui", "keras", "gymnasium", "textual", "pennylane", "piquasso")


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str


def describe_machine() -> str:
    return f"{platform.system()}, {counted(cores(), 'core')}, {format_bytes(total_memory())}"


def examine(runs: Runs) -> list[Check]:
    engines = try_engines()
    return [
        Check("python", True, platform.python_version()),
        Check("machine", True, describe_machine()),
        *map(_library, _LIBRARIES),
        *(_engine(engine, engines) for engine in engines),
        _runs_folder(runs),
    ]


def _library(name: str) -> Check:
    try:
        return Check(name, True, version(name))
    except PackageNotFoundError:
        return Check(name, False, "not installed; install qrltui again")


def _engine(engine: Engine, engines: list[Engine]) -> Check:
    if not engine.is_installed:
        return Check(engine.name, any(one.is_installed for one in engines), engine.problem)
    verdict = "" if engine.problem else "; a test circuit compiles and is right"
    return Check(engine.name, not engine.problem, engine.description + verdict)


def _runs_folder(runs: Runs) -> Check:
    nearest = next(path for path in (runs.folder, *runs.folder.parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        return Check("runs", False, f"cannot write to {runs.folder}; use another --runs-dir")
    free = shutil.disk_usage(nearest).free
    return Check("runs", free > 1e8, f"{runs.folder}, {format_bytes(free)} free")
