"""Running our own modules in processes of their own, each free to load an engine."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager


def module_command(module: str, *arguments: str) -> list[str]:
    # -P keeps a user's own files, such as a random.py, from shadowing what the module imports.
    return [sys.executable, "-P", "-u", "-m", module, *arguments]


@contextmanager
def child(module: str, *arguments: str, **variables: str) -> Iterator[subprocess.Popen[str]]:
    """A process with piped output, which is gone when the block ends, however it ends.

    It tests this machine, so it really compiles, and leaves the compile cache alone.
    """
    with subprocess.Popen(
        module_command(module, *arguments),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
        env=os.environ | {"QRLTUI_CACHE": "off"} | variables,
    ) as process:
        try:
            yield process
        finally:
            process.kill()
            process.wait()


def last_words(errors: str, status: int) -> str:
    """Why a process failed, from its standard error and its exit status."""
    if status < 0:
        return f"it was killed by signal {-status}"
    return errors.strip().rpartition("\n")[2] or f"it ended with status {status}"
