"""Reading a text file that a user names. It stands in the lowest layer, which reads some too."""

import gzip
import stat
import zlib
from pathlib import Path

from .errors import InputError


def read_text_file(path: Path, most_bytes: int) -> str:
    """The text of a plain or gzipped file. One that is too large is refused before it is held."""
    try:
        # A pipe or a device may never end.
        if not stat.S_ISREG(path.stat().st_mode):
            raise OSError(0, "it is not a regular file")
        is_gzipped = path.suffix.lower() == ".gz"
        with (gzip.open if is_gzipped else open)(path, "rb") as file:
            file.seek(most_bytes)
            is_too_large = file.read(1)
            file.seek(0)
            content = b"" if is_too_large else file.read()
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is not a whole gzip file ({error}). Copy it again.") from None
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', error)}.") from None
    if is_too_large:
        raise InputError(f"{path} is too large: such a file may hold {most_bytes:,} bytes.")
    try:
        return content.decode("utf-8-sig")
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
