"""One run folder."""

import time
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal

from pydantic import ValidationError

from ..config import Config, read_toml, validate
from ..envs.errors import InputError
from ..envs.task import Task
from ..plan import Plan
from .files import Arrays, is_locked, replace_text, try_lock
from .logs import EPISODE_COLUMNS, LogReader, metric_columns
from .status import Status

CONFIG, STATUS, TASK = "config.toml", "status.json", "task.json"
Checkpoint = Literal["latest", "best"]


@dataclass(frozen=True)
class Run:
    """Everything here reads the folder afresh, so a Run may be kept while its worker trains."""

    path: Path
    name: str

    @property
    def config(self) -> Config:
        try:
            return validate(read_toml(self.path / CONFIG))
        except InputError as error:
            raise InputError(f"the config of '{self.name}' is damaged: {error}") from None

    @property
    def plan(self) -> Plan:
        """Built from the stored task, so it needs neither the environment nor its module."""
        config = self.config
        try:
            return Plan.of(config, Task.model_validate_json((self.path / TASK).read_bytes()))
        except (OSError, ValidationError):
            raise InputError(f"{self.path / TASK} is missing or damaged. Restore it.") from None

    @property
    def status(self) -> Status:
        """Never raises: a folder that cannot be read is "damaged", with the cause as message."""
        try:
            status = self.stored_status()
            if status.is_active and not self.is_busy:
                # The worker may have ended properly between the two looks.
                status = self.stored_status()
                if status.is_active:
                    status.state, status.seconds_left = "interrupted", None
                    status.message = "The worker ended without notice."
            if zlib.crc32((self.path / CONFIG).read_bytes()) != status.config_checksum:
                _ = self.config
        except (OSError, InputError) as error:
            return Status(state="damaged", message=str(error))
        return status

    def stored_status(self) -> Status:
        try:
            return Status.model_validate_json((self.path / STATUS).read_bytes())
        except (OSError, ValidationError):
            raise InputError(f"{self.path / STATUS} is missing or damaged.") from None

    def write_status(self, status: Status) -> None:
        status.updated = time.time()
        replace_text(self.path / STATUS, status.model_dump_json())

    def write_plan(self, plan: Plan, status: Status) -> None:
        """Store `plan`, and `status` with the facts that follow from it."""
        config, text = plan.config, plan.config.as_toml()
        replace_text(self.path / CONFIG, text, durable=True)
        replace_text(self.path / TASK, plan.task.model_dump_json(indent=1), durable=True)
        status.config_checksum = zlib.crc32(text.encode())
        status.env, status.backend = config.env.id, config.circuit.backend
        status.learner = config.learner.type
        status.parameters = plan.blueprint.parameters
        status.total_steps = plan.total_updates * config.steps_per_update
        if plan.blueprint.is_photonic:
            status.cutoff = status.cutoff or config.circuit.cutoff
            status.fixed_cutoff = config.circuit.fixed_cutoff
        self.write_status(status)

    def episode_log(self) -> LogReader:
        return LogReader(self.episodes_path, EPISODE_COLUMNS)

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
        paths = (self.path / "recordings").glob("[0-9]*.npz")
        return dict(sorted((int(path.stem), path) for path in paths if path.stem.isdigit()))

    def recording_path(self, step: int | None = None) -> Path:
        """Without a step, the file of the most recent episodes."""
        return self.path / "recordings" / f"{'now' if step is None else step}.npz"

    def checkpoint_path(self, which: Checkpoint = "latest") -> Path:
        return self.path / "checkpoints" / f"{which}.npz"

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
        return self.path / "tensorboard"

    @property
    def search_path(self) -> Path:
        return self.path / "search.npz"

    def winner_path(self, seed: int) -> Path:
        """The config that trains the circuit which this seed's search has found."""
        return self.path / "winners" / f"{seed}.toml"

    @property
    def log_path(self) -> Path:
        return self.path / "worker.log"

    @property
    def stop_path(self) -> Path:
        """The worker stops when this file exists."""
        return self.path / "stop"

    @property
    def is_busy(self) -> bool:
        return is_locked(self.path / "lock")

    def lock(self) -> IO[bytes]:
        """The right to change this run, held until the returned file is closed."""
        if held := try_lock(self.path / "lock"):
            return held
        raise InputError(f"'{self.name}' is still training. Stop it first.")
