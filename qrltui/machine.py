"""What this machine can hold."""

import os
import subprocess
from functools import cache
from pathlib import Path

import psutil

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


@cache
def total_memory() -> int:
    """Bytes of memory, within a container's limit if there is one."""
    limit = _CONTAINER_LIMIT.read_text().strip() if _CONTAINER_LIMIT.exists() else "max"
    physical = psutil.virtual_memory().total
    return min(physical, int(limit)) if limit.isdigit() else physical


def free_gpu_memory() -> int | None:
    """Bytes on the first visible GPU, less what others have taken. None if the driver won't say."""
    first = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]
    query = [
        "nvidia-smi",
        f"--id={first}",
        "--query-gpu=memory.free",
        "--format=csv,noheader,nounits",
    ]
    try:
        return int(subprocess.check_output(query, timeout=30, stderr=subprocess.DEVNULL)) * 2**20
    except (OSError, ValueError, subprocess.SubprocessError):
        return None


def cores() -> int:
    """The cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
