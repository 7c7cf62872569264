"""TensorBoard events, made from a run's logs. Each seed is a TensorBoard run."""

import struct
import time
from pathlib import Path

from tensorboardX.proto.event_pb2 import Event, SessionLog
from tensorboardX.record_writer import masked_crc32c

from ..envs.errors import InputError
from ..store.files import Arrays
from ..store.run import Run
from .curves import split_by_seed
from .source import Source

_AXES = ("seed", "step", "seconds", "episode")


class LiveEvents:
    """Keeps the run's own events level with its logs.

    It starts afresh, because the logs may just have been cut back to a checkpoint.
    """

    def __init__(self, run: Run, began: float) -> None:
        self._folder, self._began = run.tensorboard_path, began
        self._logs = run.episode_log(), run.metric_log()
        # A TensorBoard that is running moves on only to a name that sorts later, and only if the
        # file that it was reading still exists.
        self._stamp = time.time_ns()
        for path in self._folder.glob(_event_file("*", "*")):
            self._check_inside(path)
            path.write_bytes(b"")
        self.catch_up()

    def catch_up(self) -> None:
        episodes, metrics = (log.read_new()[1] for log in self._logs)
        for seed, events in _log_events(episodes, metrics, self._began).items():
            path = self._folder / _event_file(seed, self._stamp)
            self._check_inside(path)
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("ab") as file:
                file.write(events if file.tell() else _opening_events(self._began) + events)

    def _check_inside(self, path: Path) -> None:
        if not path.resolve().is_relative_to(self._folder.parent.resolve()):
            raise InputError(f"{path} leads out of its run's folder. Remove the link.")


def event_files(source: Source) -> dict[str, bytes]:
    """Each seed's file, by its path within a log folder."""
    run = source.run
    began = run.status.created
    events = _log_events(run.episodes(), run.metrics(), began)
    if not (seeds := [seed for seed in source.seeds if seed in events]):
        raise InputError(f"'{run.name}' has logged nothing yet.")
    return {_event_file(seed, 0): _opening_events(began) + events[seed] for seed in seeds}


def _event_file(seed: int | str, stamp: int | str) -> str:
    return f"seed-{seed}/events.out.tfevents.{stamp}.qrltui"


def _opening_events(began: float) -> bytes:
    """The second makes a reader drop what it has from an earlier file."""
    start = SessionLog(status=SessionLog.START)
    version = Event(wall_time=began, file_version="brain.Event:2")
    return _record(version) + _record(Event(wall_time=began, step=0, session_log=start))


def _log_events(episodes: Arrays, metrics: Arrays, began: float) -> dict[int, bytes]:
    """Each seed's records for these rows of the two logs, in step order."""
    events: dict[int, list[Event]] = {}
    for group, log in (("episode", episodes), ("train", metrics)):
        tags = {f"{group}/{name}": name for name in log if name not in _AXES}
        for seed, rows in split_by_seed(log).items():
            columns = (rows[name].tolist() for name in ("step", "seconds", *tags.values()))
            for step, seconds, *values in zip(*columns, strict=True):
                event = Event(wall_time=began + seconds, step=int(step))
                for tag, value in zip(tags, values, strict=True):
                    event.summary.value.add(tag=tag, simple_value=value)
                events.setdefault(seed, []).append(event)
    return {
        seed: b"".join(map(_record, sorted(own, key=lambda event: event.step)))
        for seed, own in events.items()
    }


def _record(event: Event) -> bytes:
    """tensorboardX's own writer keeps a file and a thread for each seed, and cannot append."""
    data = event.SerializeToString()
    length = struct.pack("<Q", len(data))
    return b"".join(part + struct.pack("<I", masked_crc32c(part)) for part in (length, data))
