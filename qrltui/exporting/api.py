"""`qrltui.export`: making every file first, and writing only if none is in the way."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..analysis.export import write_file
from ..envs.errors import InputError
from ..store.files import check_free
from ..store.run import Checkpoint, Run
from ..store.runs import Runs
from .destination import destination
from .formats import FORMATS, OF_ONE_OBSERVATION, contents, why_not
from .source import Options, Source


@dataclass(frozen=True)
class Exported:
    files: dict[str, list[Path]]
    """By format."""
    skipped: dict[str, str]
    """If no format was named: why each of the others was left out."""


def export(
    run: str | Path | Run,
    output: str | Path | None = None,
    format: str | Sequence[str] = (),
    *,
    seed: int | None = None,
    checkpoint: Checkpoint = "latest",
    observation: Any = None,
    episode: int = 0,
    sample: bool = False,
    recorded: bool = False,
    engine: str | None = None,
    overwrite: bool = False,
    runs_dir: str | Path | None = None,
) -> Exported:
    """Write a run out, as `qrltui export` does.

    `output` is a file, whose suffix may say the format, or a folder; by default NAME-export.
    Without a format, a folder gets all that apply. `observation` is for qasm2 and blackbird, as
    the environment gives it. `episode`, `sample`, `recorded` and `engine` are for gif.
    """
    found = Runs(runs_dir).find(run)
    options = Options(seed, checkpoint, observation, episode, sample, recorded, engine)
    formats = [format] if isinstance(format, str) else format
    return write_out(found, output, formats, options, overwrite)


def write_out(
    run: Run,
    output: str | Path | None,
    formats: Sequence[str],
    options: Options,
    overwrite: bool,
) -> Exported:
    source = Source(run, options)
    where = destination(run, output, formats, options.observation is not None)
    skipped = {name: why_not(name, source.blueprint) for name in where.formats or FORMATS}
    names = [name for name, reason in skipped.items() if not reason]
    for name in where.formats:
        if skipped[name]:
            raise InputError(skipped[name], name)
    _check_options(source, names)
    # Once now, so as not to play an episode in vain, and again when all the names are known.
    _check_free((where.file(name) for name in names if name != "tensorboard"), overwrite)
    made: dict[str, dict[Path, str | bytes]] = {}
    for name in names:
        try:
            made[name] = {where.file(name, at): one for at, one in contents(name, source).items()}
        except InputError as error:
            if where.formats or error.key in ("observation", "engine", "run.engine"):
                raise
            skipped[name] = str(error)
    if not made:
        raise InputError(f"there is nothing to export: {skipped[names[0]]}")
    files = {path: content for own in made.values() for path, content in own.items()}
    _check_free(files, overwrite)
    for path, content in files.items():
        _make_folder(path.parent)
        write_file(path, content.encode() if isinstance(content, str) else content)
    left_out = {name: reason for name, reason in skipped.items() if reason}
    return Exported({name: list(own) for name, own in made.items()}, left_out)


def _check_options(source: Source, names: list[str]) -> None:
    options = source.options
    if options.observation is not None and not set(OF_ONE_OBSERVATION) & set(names):
        raise InputError("only qasm2 and blackbird take one. Leave it out.", "observation")
    for key in ("episode", "sample", "recorded"):
        if getattr(options, key) and "gif" not in names:
            raise InputError("this is only for gif. Leave it out.", key)
    if options.recorded and (options.episode or options.sample):
        raise InputError("a recording plays as it happened. Drop episode and sample.", "recorded")
    if options.recorded and not source.recorded_episode():
        reason = f"seed {source.seed} has no recordings. Drop it for a new episode."
        raise InputError(reason, "recorded")


def _check_free(paths: Iterable[Path], overwrite: bool) -> None:
    for path in paths:
        check_free(path, overwrite)


def _make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make {path}: {error.strerror}. Choose another place.") from None
