"""Taking turns: background workers wait while the machine is full, and spread over its GPUs.

Each live worker of a runs folder holds the lock on a ticket named <time>-<bytes of memory>, which
holds the UUID of the GPU that it trains on. Machines that share the folder have a queue each.
"""

import fcntl
import math
import socket
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from ..gpus import Gpu
from ..machine import USABLE_SHARE, cores, total_memory
from .files import is_locked, try_lock


class Ticket:
    def __init__(self, folder: Path, memory: int, taken_at: int | None = None) -> None:
        self._folder, self._memory = folder / f"queue-{socket.gethostname()}", memory
        self._folder.mkdir(exist_ok=True)
        self._path = self._folder / f"{taken_at or time.time_ns()}-{memory}.ticket"
        # Locked before it appears, or another worker would clear it away as stale.
        draft = self._path.with_suffix(".draft")
        self._lock = try_lock(draft)
        draft.rename(self._path)

    def waiting_for(self) -> int:
        """How many workers are ahead, or 0 once there is a core and memory for this one."""
        ahead = [path for path in self._others() if _numbers(path) < _numbers(self._path)]
        memory = sum(_numbers(path)[1] for path in ahead) + self._memory
        fits = len(ahead) < cores() and memory <= USABLE_SHARE * total_memory()
        return 0 if fits else len(ahead)

    def take_gpu(self, gpus: list[Gpu], can_wait: bool) -> Gpu | None:
        """The GPU with room that has the fewest of our workers, and then the most memory free.

        None if none has room, and this one `can_wait` for one of our workers to make some.
        """
        with (self._folder / "gpus.lock").open("ab") as choosing:
            fcntl.flock(choosing, fcntl.LOCK_EX)
            taken = self._memory_by_gpu()

            def rank(gpu: Gpu) -> tuple[bool, int, float]:
                # A worker that is still compiling has not yet taken its memory.
                unpromised = USABLE_SHARE * (gpu.total or math.inf) - sum(taken[gpu.uuid])
                room = min(math.inf if gpu.free is None else gpu.free, unpromised)
                return room < self._memory, len(taken[gpu.uuid]), -room

            best = min(gpus, key=rank)
            is_full = rank(best)[0]
            if is_full and can_wait and any(taken[gpu.uuid] for gpu in gpus):
                return None
            self._path.write_text(best.uuid)
        return best

    def close(self) -> None:
        self._path.unlink(missing_ok=True)
        if self._lock:
            self._lock.close()

    def _memory_by_gpu(self) -> dict[str, list[int]]:
        taken = defaultdict(list)
        for path in self._others():
            with suppress(FileNotFoundError):
                taken[path.read_text()].append(_numbers(path)[1])
        return taken

    def _others(self) -> list[Path]:
        """The tickets of the other live workers. Those of dead ones are cleared away."""
        live = []
        for path in set(self._folder.glob("*.ticket")) - {self._path}:
            if is_locked(path):
                live.append(path)
            else:
                path.unlink(missing_ok=True)
        return live


def _numbers(ticket: Path) -> list[int]:
    return [int(number) for number in ticket.stem.split("-")]
