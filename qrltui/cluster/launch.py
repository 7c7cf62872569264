"""Starting the driver: a process of its own, which alone imports Ray and holds the runs' locks."""

import json
import os
import select
import subprocess
import threading
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from ..config import Choices
from ..envs.errors import InputError, TrainingError
from ..envs.task import Task
from ..envs.trust import require
from ..named_code import named_code
from ..plan import Plan
from ..processes import module_command
from ..store.runs import Runs
from .options import Executor

_SECONDS_TO_START = 300


class Request(BaseModel, frozen=True):
    runs_dir: str
    executor: Executor
    plans: dict[str, tuple[Choices, Task]]
    """By run name."""
    is_attached: bool
    """Training stops when the process that asked for it is gone."""
    sweep: str = ""
    record: dict[str, Any] = {}
    machine: Choices = {}
    """For the variants that are yet to be proposed."""


class Launched:
    def __init__(self, process: subprocess.Popen[bytes], log: Path) -> None:
        self._process, self._log = process, log
        # Otherwise a finished driver stays a zombie for as long as the workbench is open.
        self._reaper = threading.Thread(target=process.wait, daemon=True)
        self._reaper.start()

    @property
    def is_alive(self) -> bool:
        return self._process.returncode is None

    def stop(self) -> None:
        """Have every run saved and stopped, and wait for that."""
        self._process.terminate()
        self._process.wait()

    def wait(self) -> None:
        """Raises TrainingError if the driver has left runs interrupted."""
        status = self._process.wait()
        assert self._process.stdin and self._process.stdout
        with self._process.stdin, self._process.stdout:
            cause = _said(self._process.stdout.readline())
        if status:
            raise TrainingError(
                f"{cause or f'the Ray driver ended with status {status}; see {self._log}.'} "
                "Repeat the command to go on from the checkpoints."
            )


def launch(
    runs: Runs, plans: dict[str, Plan], executor: Executor, detach: bool, **sweep: Any
) -> Launched:
    """Returns once the runs exist. If Ray cannot train them, it raises and none is created."""
    for plan in plans.values():
        executor.gpus_for(plan.config.run.device)
        # A node runs whatever it is sent.
        require(named_code(plan.config.as_choices()))
    request = Request(
        runs_dir=str(runs.folder),
        executor=executor,
        plans={name: (plan.config.as_choices(), plan.task) for name, plan in plans.items()},
        is_attached=not detach,
        **sweep,
    )
    log = runs.private_folder() / "ray.log"
    with log.open("ab") as errors:
        process = subprocess.Popen(
            module_command("qrltui.cluster"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            start_new_session=True,
            env=os.environ | _absolute_python_path(),
        )
    assert process.stdin and process.stdout
    launched = Launched(process, log)
    try:
        process.stdin.write(request.model_dump_json().encode() + b"\n")
        process.stdin.flush()
        if not select.select([process.stdout], [], [], _SECONDS_TO_START)[0]:
            raise InputError(f"{executor.place} did not answer in time; see {log}.")
        if not (line := process.stdout.readline()):
            raise TrainingError(f"the Ray driver could not start; see {log}.")
        if refusal := _said(line):
            process.wait()
            raise InputError(refusal)
    except BaseException:
        process.kill()
        raise
    if detach:
        process.stdin.close()
        process.stdout.close()
    return launched


def _said(line: bytes) -> str:
    return str(json.loads(line)) if line else ""


def _absolute_python_path() -> dict[str, str]:
    """A local instance starts its workers in another folder."""
    entries = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    return {"PYTHONPATH": os.pathsep.join(str(Path(entry).absolute()) for entry in entries)}
