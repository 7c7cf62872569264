"""A detached worker. Arguments: when it was queued, then each run's lock, name and path."""

import os
import sys
from pathlib import Path

from ..store.job import Job
from ..store.run import Run
from .jobs import work


def main(queued_at: str, *words: str) -> None:
    jobs = []
    for descriptor, name, path in zip(words[::3], words[1::3], words[2::3], strict=True):
        # A process that the environment starts must not keep the run looking alive.
        os.set_inheritable(int(descriptor), False)
        jobs.append(Job(Run(Path(path), name), os.fdopen(int(descriptor), "ab")))
    work(jobs, queued_at=int(queued_at), own_process=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
