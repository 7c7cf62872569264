"""Checking a run against PennyLane or Piquasso, which another process loads."""

from ..command_lines import run_argument
from ..envs.errors import InputError
from ..store.run import Run
from .page import Page


def open_verify(page: Page, run: Run) -> None:
    if not run.plan.blueprint.circuit:
        raise InputError(f"'{run.name}' is a classical agent: it has no circuit to check.")
    page.workbench.action_command("verify", run_argument(run, page.workbench.runs))
