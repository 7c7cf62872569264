"""Checking a run against PennyLane or Piquasso, which another process loads."""

from ..envs.errors import InputError
from ..store.run import Run
from .page import Page


def open_verify(page: Page, run: Run) -> None:
    if not run.plan.blueprint.circuit:
        raise InputError(f"'{run.name}' is a classical agent: it has no circuit to check.")
    page.workbench.action_command("verify", run_argument(page, run))


def run_argument(page: Page, run: Run) -> str:
    """The shortest way to name `run` in a command."""
    is_listed = run.path == page.workbench.runs.folder / run.name
    return run.name if is_listed and not run.name.startswith("-") else str(run.path)
