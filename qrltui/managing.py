"""Listing, awaiting, stopping, renaming and deleting runs, for the Python interface."""

from pathlib import Path

from . import control, groups
from .store.run import Run
from .store.runs import Runs


def list_runs(group: str | Path | None = None, *, runs_dir: str | Path | None = None) -> list[Run]:
    """All runs, or those of a group such as a sweep; oldest first."""
    runs = Runs(runs_dir)
    found = runs if group is None else runs.find_all(group)
    return sorted(found, key=lambda run: run.status.created)


def wait(run_or_group: str | Path | Run, *, runs_dir: str | Path | None = None) -> list[Run]:
    """Wait until these runs no longer train, and return them. Each one's `status` says why."""
    found = Runs(runs_dir).find_all(run_or_group)
    for run in found:
        control.wait_until_idle(run)
    return found


def stop(run_or_group: str | Path | Run, *, runs_dir: str | Path | None = None) -> list[Run]:
    """Stop those of these runs that are training, wait until they have saved, and return them."""
    return groups.stop_and_wait(Runs(runs_dir).find_all(run_or_group))


def rename(run: str | Path | Run, name: str, *, runs_dir: str | Path | None = None) -> Run:
    """The run under its new name. One that is training is refused."""
    found = Runs(runs_dir).find(run)
    return Runs.holding(found).rename(found, name)


def delete(run: str | Path | Run, *, runs_dir: str | Path | None = None) -> None:
    """Delete one run for good, without asking. One that is training is refused."""
    found = Runs(runs_dir).find(run)
    Runs.holding(found).delete(found)
