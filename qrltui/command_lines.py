"""Naming runs and their folder in a command that the user can copy."""

import shlex

from .store.run import Run
from .store.runs import Runs


def run_argument(run: Run, runs: Runs) -> str:
    """The shortest way to name `run` to a command that looks in `runs`."""
    is_listed = run.path == runs.folder / run.name
    return run.name if is_listed and not run.name.startswith("-") else str(run.path)


def command_for(verb: str, run: Run) -> str:
    """A command on `run` that works from this folder."""
    return shlex.join(["qrltui", verb, run_argument(run, Runs())])


def with_runs_dir(line: str, runs: Runs) -> str:
    """The command `line`, told where `runs` are unless it would look there anyway."""
    if runs.folder == Runs().folder:
        return line
    return f"{line} --runs-dir {shlex.quote(str(runs.folder))}"
