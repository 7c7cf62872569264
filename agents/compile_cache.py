"""Keeping compiled steps on disk, so that a repeated command skips most of its start-up.

The default folder is among the machine's temporary files, because a home folder may be shared with
machines whose processors cannot run this code, and is often at its quota.
"""

import json
import os
import shutil
import stat
import tempfile
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import psutil

MOST_BYTES = 500_000_000


def use_cache(engine: str) -> None:
    """Call before the engine is imported. Where the cache cannot be used safely, there is none."""
    chosen = os.environ.get("QRLTUI_CACHE")
    if chosen == "off":
        return
    root = Path(chosen or f"{tempfile.gettempdir()}/qrltui-cache-{os.getuid()}").absolute()
    with suppress(OSError, PackageNotFoundError):
        root.mkdir(0o700, parents=True, exist_ok=True)
        if not _is_private(root):
            return
        folder = root / f"{engine}-{version(engine)}"
        folder.mkdir(exist_ok=True)
        _prune(folder)
        # TensorFlow fails a compile that it cannot store.
        if shutil.disk_usage(folder).free > 2 * MOST_BYTES and os.access(folder, os.W_OK):
            _point_to(folder, engine)


def _is_private(folder: Path) -> bool:
    """Whoever can write here chooses the code that we run."""
    entry, target = folder.lstat(), folder.stat()
    is_own = entry.st_uid == target.st_uid == os.getuid()
    return is_own and not target.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


def _prune(folder: Path) -> None:
    """Keep the newest entries. A crash of the machine may have cut those from before its start."""
    entries = sorted((path.stat().st_mtime, path) for path in folder.iterdir())
    total, booted = 0, psutil.boot_time()
    for written, path in reversed(entries):
        total += path.stat().st_size
        if total > MOST_BYTES or written < booted:
            path.unlink(missing_ok=True)


def _point_to(folder: Path, engine: str) -> None:
    if engine == "jax":
        os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(folder))
        os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0.1")
    elif "persistent_cache" not in (flags := os.environ.get("TF_XLA_FLAGS", "")):
        quoted = json.dumps(str(folder), ensure_ascii=False)
        os.environ["TF_XLA_FLAGS"] = (
            f"{flags} --tf_xla_persistent_cache_directory={quoted} "
            "--tf_xla_persistent_cache_device_types=CPU"
        ).strip()
