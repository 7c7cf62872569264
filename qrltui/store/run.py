"""One run folder."""

import os
import re
import socket
import time
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal

from pydantic import ValidationError

from ..config import LARGEST_FILE, Config, read_toml, validate
from ..envs.errors import InputError
from ..plan import Plan
from ..text import format_moment
from .files import (
    Arrays,
    check_plain,
    is_locked,
    open_plain,
    read_plain,
    replace_text,
    try_lock,
    writing_to,
)
from .formats import DamagedError, NewerFormatError, check_format
from .logs import EPISODE_COLUMNS, LogReader, metric_columns
from .status import Status
from .tasks import read_task

CONFIG, STATUS, TASK = "config.toml", "status.json", "task.json"
SUBFOLDERS = ("checkpoints", "recordings", "winners", "tensorboard")
Checkpoint = Literal["latest", "best"]
MOST_CONFIG_BYTES, MOST_STATUS_BYTES = LARGEST_FILE, 32_000_000
# Found without parsing the rest, which a list has no time for and a newer format may change.
_FORMAT_LINE = re.compile(rb"^(?:\xef\xbb\xbf)?format *= *(\d{1,9})\b|^\[", re.MULTILINE)
# Every stored config has this near its end. Without it, the file has been cut short.
_LATE_SETTING = "run.memory_gb"
# After so long without a new status, a worker on another machine counts as dead.
_SILENT_SECONDS = 60


@dataclass(frozen=True)
class Run:
    """Everything here reads the folder afresh, so a Run may be kept while its worker trains."""

    path: Path
    name: str

    @property
    def config(self) -> Config:
        self._config_bytes()
        try:
            choices = read_toml(self.path / CONFIG)
            if _LATE_SETTING not in choices:
                raise InputError(f"{self.path / CONFIG} lacks {_LATE_SETTING}. Restore it.")
            return validate(choices)
        except InputError as error:
            raise InputError(f"the config of '{self.name}' is damaged: {error}") from None

    @property
    def plan(self) -> Plan:
        """Built from the stored task, so it needs neither the environment nor its module."""
        config = self.config
        task = read_task(self.path / TASK)
        try:
            return Plan.of(config, task)
        except (LookupError, ValueError):
            raise DamagedError(self.path / TASK, f"it does not fit {CONFIG}") from None

    @property
    def status(self) -> Status:
        """Never raises: a run that cannot be read is "damaged" or "newer", with the cause."""
        try:
            checksum, status = zlib.crc32(self._config_bytes()), self.stored_status()
            if status.is_active and not self.is_busy:
                # The worker may have ended properly between the two looks.
                status = self.stored_status()
                if status.is_active:
                    status.state, status.seconds_left = "interrupted", None
                    status.message = "The worker ended without notice."
                    if status.updated:
                        status.message += f" It was last heard of {format_moment(status.updated)}."
            if checksum != status.config_checksum:
                _ = self.config
        except NewerFormatError as error:
            return Status(state="newer", message=str(error))
        except (OSError, InputError) as error:
            return Status(state="damaged", message=str(error))
        return status

    def stored_status(self) -> Status:
        try:
            return Status.model_validate_json(read_plain(self.path / STATUS, MOST_STATUS_BYTES))
        except ValidationError:
            raise InputError(f"{self.path / STATUS} is damaged. `resume` rebuilds it.") from None

    def _config_bytes(self) -> bytes:
        text = read_plain(self.path / CONFIG, MOST_CONFIG_BYTES)
        if (line := _FORMAT_LINE.search(text)) and line[1]:
            check_format(self.path / CONFIG, int(line[1]))
        return text

    def write_status(self, status: Status) -> None:
        status.updated = time.time()
        replace_text(self.path / STATUS, status.model_dump_json())

    def write_last_status(self, status: Status) -> None:
        """On a full disk it is written over the old one, within the room that this already has."""
        try:
            self.write_status(status)
        except OSError:
            with open_plain(self.path / STATUS, "r+b") as file:
                facts = os.fstat(file.fileno())
                text = status.model_dump_json(exclude_defaults=True).encode().ljust(facts.st_size)
                if len(text) > max(facts.st_size, 512 * facts.st_blocks):
                    raise
                file.write(text)

    def write_plan(self, plan: Plan, status: Status) -> None:
        """Store `plan`, and `status` with the facts that follow from it."""
        config, text = plan.config, plan.config.as_toml()
        replace_text(self.path / CONFIG, text, durable=True)
        replace_text(self.path / TASK, plan.task.model_dump_json(indent=1), durable=True)
        status.config_checksum = zlib.crc32(text.encode())
        status.env, status.backend = config.env.id, config.circuit.backend
        status.learner = config.learner.type
        status.notes += [note for note in plan.task.notes if note not in status.notes]
        status.parameters = plan.blueprint.parameters
        status.total_steps = plan.total_updates * config.steps_per_update
        if not config.run.episodes:
            status.episode_share = None
        if plan.blueprint.is_photonic:
            status.cutoff = status.cutoff or config.circuit.cutoff
            status.fixed_cutoff = config.circuit.fixed_cutoff
        self.write_status(status)

    def episode_log(self, *wanted: str) -> LogReader:
        return LogReader(self.episodes_path, EPISODE_COLUMNS, wanted)

    def metric_log(self) -> LogReader:
        return LogReader(self.metrics_path, metric_columns(self.config))

    def episodes(self) -> Arrays:
        """The columns of episodes.csv."""
        return self.episode_log().read_new()[1]

    def metrics(self) -> Arrays:
        """The columns of metrics.csv."""
        return self.metric_log().read_new()[1]

    def recordings(self) -> dict[int, Path]:
        """The files of episodes recorded along the way, by training step, in order."""
        paths = self.subfolder("recordings").glob("[0-9]*.npz")
        return dict(sorted((int(path.stem), path) for path in paths if path.stem.isdecimal()))

    def recording_path(self, step: int | None = None) -> Path:
        """Without a step, the file of the most recent episodes."""
        return self.subfolder("recordings") / f"{'now' if step is None else step}.npz"

    def checkpoint_path(self, which: str = "latest") -> Path:
        return self.subfolder("checkpoints") / f"{which}.npz"

    def has_checkpoint(self, which: str = "latest") -> bool:
        return os.path.lexists(self.checkpoint_path(which))

    def subfolder(self, name: str) -> Path:
        """One of SUBFOLDERS. It may be missing, as copies often drop empty folders."""
        path = self.path / name
        if os.path.lexists(path) and (path.is_symlink() or not path.is_dir()):
            raise DamagedError(path, "it is a link or not a folder")
        return path

    @property
    def episodes_path(self) -> Path:
        return self.path / "episodes.csv"

    @property
    def metrics_path(self) -> Path:
        return self.path / "metrics.csv"

    @property
    def views_path(self) -> Path:
        return self.path / "views.npz"

    @property
    def tensorboard_path(self) -> Path:
        return self.subfolder("tensorboard")

    @property
    def search_path(self) -> Path:
        return self.path / "search.npz"

    def winner_path(self, seed: int) -> Path:
        """The config that trains the circuit which this seed's search has found."""
        path = self.subfolder("winners") / f"{seed}.toml"
        check_plain(path, MOST_CONFIG_BYTES)
        return path

    @property
    def log_path(self) -> Path:
        return self.path / "worker.log"

    @property
    def stop_path(self) -> Path:
        """The worker stops when this file exists."""
        return self.path / "stop"

    @property
    def lock_path(self) -> Path:
        return self.path / "lock"

    @property
    def is_busy(self) -> bool:
        return is_locked(self.lock_path) or bool(self._other_trainer())

    def _other_trainer(self) -> str:
        """Another machine that seems to train this run. Some mounts keep locks to each machine."""
        try:
            host = read_plain(self.lock_path, 1024).decode(errors="replace")
            if host in ("", socket.gethostname()):
                return ""
            status = self.stored_status()
        except InputError:
            return ""
        is_recent = abs(time.time() - status.updated) < _SILENT_SECONDS
        return host if status.is_active and is_recent else ""

    def lock(self) -> IO[bytes]:
        """The right to change this run, held until the returned file is closed."""
        with writing_to(self.path):
            try:
                check_plain(self.lock_path)
            except DamagedError:
                # No worker can hold it, and it must not keep the run from being deleted.
                self.lock_path.unlink()
            if not (held := try_lock(self.lock_path)):
                raise InputError(f"'{self.name}' is still training. Stop it first.")
        if not os.access(self.path, os.W_OK):
            held.close()
            raise InputError(f"cannot write to {self.path}: the folder is read-only.")
        if host := self._other_trainer():
            held.close()
            raise InputError(
                f"'{self.name}' is still training on {host!r}. Stop it first, or if it was killed, "
                "try again in a minute."
            )
        return held


def sign(lock: IO[bytes]) -> None:
    """Name this machine in the lock of a run that it is about to train."""
    lock.truncate(0)
    os.write(lock.fileno(), socket.gethostname().encode())
