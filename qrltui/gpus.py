"""The GPUs that this process may use, as the driver reports them. No engine is loaded for it."""

import os
import subprocess
from dataclasses import dataclass
from itertools import takewhile

_QUERY = "--query-gpu=index,uuid,memory.total,memory.free"
_Installed = dict[str, tuple[str, list[int]]]


@dataclass(frozen=True)
class Gpu:
    name: str
    """What CUDA_VISIBLE_DEVICES calls it."""
    uuid: str
    """The same for all processes, whichever GPUs each of them sees."""
    index: str
    """What nvidia-smi calls it."""
    total: int | None = None
    free: int | None = None
    """Bytes. The driver does not give them for a slice of a GPU, or for shared memory."""


def visible_gpus() -> list[Gpu]:
    """Those of CUDA_VISIBLE_DEVICES, in its order, or else all."""
    listed = os.environ.get("CUDA_VISIBLE_DEVICES")
    if listed is None:
        # CUDA may number them otherwise than the driver, so they go by UUID.
        return [Gpu(uuid, uuid, index, *memory) for index, (uuid, memory) in _installed().items()]
    # CUDA stops at the first entry that is no GPU, such as -1.
    entries = takewhile(_may_be_gpu, map(str.strip, listed.split(",")))
    names = list(dict.fromkeys(entries))
    installed = _installed() if names else {}
    return [gpu for name in names if (gpu := _named(name, installed))]


def free_gpu_memory() -> int | None:
    """Bytes on the first visible GPU, less what others have taken. None if the driver won't say."""
    return next((gpu.free for gpu in visible_gpus()), None)


def _may_be_gpu(entry: str) -> bool:
    return entry.isdigit() or entry.startswith(("GPU-", "MIG-"))


def _named(name: str, installed: _Installed) -> Gpu | None:
    if name.startswith("MIG-"):
        return Gpu(name, name, name)
    for index, (uuid, memory) in installed.items():
        if name == index or uuid.startswith(name):
            return Gpu(name, uuid, index, *memory)
    return None


def _installed() -> _Installed:
    """By index: the UUID, and the total and free memory if they are known."""
    command = ["nvidia-smi", _QUERY, "--format=csv,noheader,nounits"]
    try:
        reply = subprocess.check_output(command, text=True, timeout=30, stderr=subprocess.DEVNULL)
    except (OSError, subprocess.SubprocessError):
        return {}
    rows = [row for line in reply.splitlines() if len(row := line.split(", ")) == 4]
    return {
        index: (uuid, [int(megabytes) * 2**20 for megabytes in memory if megabytes.isdigit()])
        for index, uuid, *memory in rows
    }
