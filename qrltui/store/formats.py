"""The two reasons why a stored file cannot be used: it is damaged, or of a newer format."""

from pathlib import Path

from ..config import FORMAT
from ..envs.errors import InputError


class DamagedError(InputError):
    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"{path} is damaged ({cause.rstrip('.')[:200]}). Restore it from a copy.")


class NewerFormatError(InputError):
    """Nothing falls back from such a file, and nothing rewrites it."""

    def __init__(self, path: Path, found: int) -> None:
        super().__init__(
            f"{path} has format {found}, from a newer qrltui; this one reads format {FORMAT}. "
            "Upgrade qrltui."
        )


def check_format(path: Path, found: object) -> None:
    if type(found) is not int or found < 1:
        raise DamagedError(path, "its format is not a format number")
    if found > FORMAT:
        raise NewerFormatError(path, found)
