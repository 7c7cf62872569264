"""What this machine can hold."""

import math
import os
from functools import cache
from pathlib import Path

import psutil

# Of a machine's or a GPU's memory, what training may plan on.
USABLE_SHARE = 0.8
_OWN_GROUPS, _ALL_GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


@cache
def total_memory() -> int:
    """Bytes of memory, within the limit of a container or of a batch job."""
    limits = _limits("", "memory.max") + _limits("memory", "memory.limit_in_bytes")
    return min([psutil.virtual_memory().total, *(int(size) for size in limits if size.isdigit())])


def cores() -> int:
    """The cores that this process may use, within a container's quota of CPU time."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([allowed or 1, *_quotas()])


@cache
def _quotas() -> list[int]:
    pairs = (limit.split() for limit in _limits("", "cpu.max"))
    return [math.ceil(int(time) / int(period)) for time, period in pairs if time.isdigit()]


def _limits(controller: str, name: str) -> list[str]:
    """The file `name` of this process's control group, and of those above it.

    Version 1 of control groups has a tree for each `controller`, and version 2 a nameless one.
    """
    lines = _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else []
    entries = (line.split(":", 2) for line in lines)
    own = [Path(path.lstrip("/")) for _, names, path in entries if controller in names.split(",")]
    groups = (group for path in own for group in (path, *path.parents))
    files = (_ALL_GROUPS / controller / group / name for group in groups)
    return [file.read_text().strip() for file in files if os.access(file, os.R_OK)]
