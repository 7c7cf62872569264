"""The process of one trial: an ordinary run, which a stopwatch stops once it has its samples.

Arguments: a folder that holds the config, the number of samples, and the seconds of each.
"""

import json
import resource
import sys
import time
from pathlib import Path

from .. import control
from ..agents.startup import claim_one_device
from ..config import read_toml
from ..plan import make_plan
from ..store.run import Run
from ..store.runs import Runs
from ..store.status import Status
from ..worker.jobs import work

CONFIG, RESULT = "trial.toml", "trial.json"


class Stopwatch:
    """A watcher of the worker. Its samples are wall time, so they include logging and saving."""

    def __init__(self, repeats: int, seconds: float) -> None:
        self._repeats, self._seconds = repeats, seconds
        self.entered: dict[str, float] = {}
        """When each state was first reached."""
        self.samples: list[float] = []
        self._mark: tuple[float, int] | None = None
        self._is_warm = False

    def __call__(self, run: Run, status: Status) -> None:
        now = time.time()
        self.entered.setdefault(status.state, now)
        if status.state != "running":
            # Raising the cutoff compiles again, which is no part of a sample.
            self._mark, self._is_warm = None, False
        elif self._mark is None:
            self._mark = now, status.steps
        elif now - self._mark[0] >= self._seconds and status.steps > self._mark[1]:
            rate = (status.steps - self._mark[1]) * len(status.seeds) / (now - self._mark[0])
            # In the first stretch the worker is still finding how many updates to make in a call.
            if self._is_warm and len(self.samples) < self._repeats:
                self.samples.append(rate)
            self._mark, self._is_warm = (now, status.steps), True
            if len(self.samples) == self._repeats:
                run.stop_path.touch()


def main(folder: Path, repeats: int, seconds: float) -> None:
    plan = make_plan(read_toml(folder / CONFIG))
    claim_one_device(plan.config.run.device)
    job, watch = control.new_job(Runs(folder), plan, "run"), Stopwatch(repeats, seconds)
    work([job], watch)
    status = job.run.status
    if status.state == "failed" or len(watch.samples) < repeats:
        sys.exit(" ".join(status.message.removesuffix("(see worker.log)").split()) or status.state)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    result = {
        "samples": watch.samples,
        "compile_began": watch.entered["compiling"],
        "compile_seconds": watch.entered["running"] - watch.entered["compiling"],
        "peak_memory_bytes": peak if sys.platform == "darwin" else 1024 * peak,
        "ran_on": status.device,
        "notes": status.notes,
    }
    (folder / RESULT).write_text(json.dumps(result))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3]))
