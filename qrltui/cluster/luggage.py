"""The user's own files that a run needs on a node.

Mazes, target states and circuits are text within the config, so they travel with it.
"""

import hashlib
import sys
from dataclasses import dataclass, field
from pathlib import Path

from ..config import Config
from ..envs.errors import InputError
from ..envs.making import make_env
from ..text import format_bytes

MOST_MODULE_BYTES = 100_000_000


@dataclass(frozen=True)
class Luggage:
    modules: dict[str, dict[str, bytes]] = field(default_factory=dict)
    """For each env.module_folder, files by their paths within it."""
    autoencoders: dict[str, bytes] = field(default_factory=dict)
    """By the value of autoencoder.pretrained."""

    def unpack(self, folder: Path) -> dict[str, str]:
        """Put the modules on Python's path, and return where each autoencoder now is."""
        for home, files in self.modules.items():
            # At home a module also finds the data files that lie beside it.
            if not all(_holds(Path(home, name), content) for name, content in files.items()):
                for name, content in files.items():
                    _write(folder / _digest(home.encode()) / name, content)
                # The environment leaves its folder where it is, if that is on the path already.
                sys.path[:] = [str(folder / _digest(home.encode())), *sys.path, home]
        places = {}
        for path, content in self.autoencoders.items():
            places[path] = str(_write(folder / f"{_digest(content)}.npz", content))
        return places


def luggage_for(configs: list[Config]) -> Luggage:
    luggage = Luggage()
    for config in configs:
        home, path = config.env.module_folder, config.autoencoder.pretrained
        if home and ":" in config.env.id:
            make_env(config.env).close()
            luggage.modules[home] = _imported_from(Path(home))
        # A run that has a checkpoint no longer reads the file, and one without says that it's gone.
        if path and path not in luggage.autoencoders and Path(path).is_file():
            luggage.autoencoders[path] = Path(path).read_bytes()
    return luggage


def _imported_from(home: Path) -> dict[str, bytes]:
    """The modules and whole packages that this process has imported from `home`."""
    paths: list[Path] = []
    for name, module in list(sys.modules.items()):
        if "." in name or name == "qrltui" or not (spec := getattr(module, "__spec__", None)):
            continue
        if str(home / name) in (spec.submodule_search_locations or ()):
            inner = (path.relative_to(home) for path in (home / name).rglob("*") if path.is_file())
            paths += [path for path in inner if not any(map(_is_litter, path.parts))]
        elif spec.has_location and Path(spec.origin).parent == home:
            paths.append(Path(spec.origin).relative_to(home))
    if (size := sum((home / path).stat().st_size for path in paths)) > MOST_MODULE_BYTES:
        raise InputError(
            f"the modules in {home} hold {format_bytes(size)}, and at most "
            f"{format_bytes(MOST_MODULE_BYTES)} go to a node. Install them on every node, and "
            "start from another folder.",
            "env.id",
        )
    return {path.as_posix(): (home / path).read_bytes() for path in paths}


def _is_litter(name: str) -> bool:
    return name.startswith(".") or name == "__pycache__"


def _holds(path: Path, content: bytes) -> bool:
    try:
        return path.read_bytes() == content
    except OSError:
        return False


def _write(path: Path, content: bytes) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
