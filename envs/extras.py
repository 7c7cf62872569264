"""The optional dependencies, and how to install one that is missing."""

import re
import shlex
from importlib.util import find_spec

from .errors import InputError


def install_line(extra: str) -> str:
    """It names the extra's own packages, so it is right wherever qrltui was installed from."""
    from importlib.metadata import distribution

    installed = distribution("qrltui")
    requirements = (line.partition(";") for line in installed.requires or [])
    marked = re.compile(rf"extra == ['\"]{extra}['\"]")
    packages = [package.strip() for package, _, marker in requirements if marked.search(marker)]
    uses_uv = (installed.read_text("INSTALLER") or "").strip() == "uv"
    return shlex.join([*["uv"] * uses_uv, "pip", "install", *packages])


def require_extra(extra: str, module: str, key: str | None = None) -> None:
    """`key` is the setting that asked for it."""
    if not find_spec(module):
        raise InputError(f"{module} is not installed. To add it: {install_line(extra)}", key)
