"""Running qrltui's commands in a process of their own, which may load a numerical framework."""

import asyncio
import os
import shlex
from collections.abc import Callable, Sequence
from contextlib import suppress

from rich.text import Text

from ..drawing.look import wrapped
from ..processes import module_command
from ..store.runs import Runs
from .dialogs import Reader

_KEPT_LINES = 1000


async def run_command(
    arguments: Sequence[str], runs: Runs, on_line: Callable[[str], None], width: int = 80
) -> int:
    """Run `qrltui ARGUMENTS` and return its exit status. Cancelling this ends the process."""
    process = await asyncio.create_subprocess_exec(
        *module_command("qrltui", *arguments),
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
        env=os.environ | {"QRLTUI_RUNS": str(runs.folder), "COLUMNS": str(width)},
        limit=2**26,
    )
    try:
        assert process.stdout
        async for line in process.stdout:
            on_line(line.decode(errors="replace").rstrip())
        return await process.wait()
    finally:
        with suppress(ProcessLookupError):
            process.terminate()
        await process.wait()


class CommandDialog(Reader):
    """Runs a command and shows its output as it comes. Closing the dialog ends the command."""

    def __init__(self, arguments: Sequence[str], runs: Runs) -> None:
        super().__init__(shlex.join(["qrltui", *arguments]), self._draw_output, from_end=True)
        self._arguments, self._runs = arguments, runs
        self.output: list[str] = []
        self.exit_status: int | None = None

    def on_mount(self) -> None:
        self.pane.set_caption("running; esc ends it")
        self.run_worker(self._run())

    async def _run(self) -> None:
        width = min(self.app.size.width, 110) - 4
        status = await run_command(self._arguments, self._runs, self._add_line, width)
        self.exit_status = status
        self.pane.set_caption(f"failed with exit status {status}" if status else "done")
        self.pane.redraw()

    def _add_line(self, line: str) -> None:
        self.output = [*self.output[-_KEPT_LINES:], line]
        self.pane.redraw()

    def _draw_output(self, width: int, height: int) -> Text:
        if not self.output:
            return Text("Working…" if self.exit_status is None else "It printed nothing.", "dim")
        return wrapped(Text.from_ansi("\n".join(self.output)), width)
