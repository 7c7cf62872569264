"""Taking turns: background workers wait while the machine is full.

Each live worker of a runs folder holds the lock on a ticket named <time>-<bytes of memory>.
"""

import time
from pathlib import Path

from ..machine import cores, total_memory
from .files import is_locked, try_lock


class Ticket:
    def __init__(self, folder: Path, memory: int, taken_at: int | None = None) -> None:
        self._path = folder / f"{time.time_ns() if taken_at is None else taken_at}-{memory}.ticket"
        # Locked before it appears, or another worker would clear it away as stale.
        draft = self._path.with_suffix(".draft")
        self._lock = try_lock(draft)
        draft.rename(self._path)

    def waiting_for(self) -> int:
        """How many workers are ahead, or 0 once there is a core and memory for this one."""
        memory = []
        for path in sorted(self._path.parent.glob("*.ticket"), key=_numbers):
            if path == self._path:
                break
            if is_locked(path):
                memory.append(_numbers(path)[1])
            else:
                path.unlink(missing_ok=True)
        fits = sum(memory) + _numbers(self._path)[1] <= 0.8 * total_memory()
        return 0 if len(memory) < cores() and fits else len(memory)

    def close(self) -> None:
        self._path.unlink(missing_ok=True)
        if self._lock:
            self._lock.close()


def _numbers(ticket: Path) -> list[int]:
    return [int(number) for number in ticket.stem.split("-")]
