"""The gate before any code that settings name. Settings may be someone else's.

Whatever imports or opens such code calls `require` first, and that refuses unless the user has
named or accepted the code. It stands in the lowest layer because that is where imports happen.
"""

import hashlib
import json
import os
import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from contextlib import contextmanager, suppress
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any, NamedTuple

from .errors import InputError

# Holds trust that is not on disk. Workers inherit it.
LENT = "QRLTUI_TRUSTED"
_PLAIN_WORDS = re.compile(r"[\w +-]*")


class Code(NamedTuple):
    """A setting that can make code run."""

    key: str
    value: str
    within: str = ""
    """A module's folder, unless it is on Python's path; or the device that takes these options."""

    @property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self).encode()).hexdigest()[:32]

    @property
    def phrase(self) -> str:
        value, within = ascii(self.value), ascii(self.within)
        if self.key == "simulator.name":
            return f"the device {value}, which may cost money"
        if self.key == "simulator.options":
            return f"the options {value} for {within}, which may hand it your credentials"
        if self.key.startswith("env.kwargs."):
            return f"{self.key!a} = {value}, which may name a module or a file"
        place = within if self.within else "Python's path"
        return f"the code {value} from {place}, which can do anything that you can"

    @property
    def assignments(self) -> list[str]:
        """What to type, as KEY=VALUE, to name this."""
        value = json.dumps(self.value) if self.key.startswith("env.kwargs.") else self.value
        other = {"env.id": "env.module_folder", "simulator.options": "simulator.name"}.get(self.key)
        return [f"{self.key}={value}", *[f"{other}={self.within}"] * bool(other and self.within)]


class User(NamedTuple):
    """Someone who has just given a command."""

    typed: Callable[[], Set[Code]] = set
    agrees: Callable[[set[Code]], bool] = lambda code: False


_users = [User()]


@contextmanager
def asking(user: User) -> Iterator[None]:
    _users.append(user)
    try:
        yield
    finally:
        _users.pop()


def require(code: Iterable[Code]) -> None:
    """Raises InputError unless all of `code` is trusted, or the user trusts it now."""
    if not (missing := untrusted(code)):
        return
    if _users[-1].agrees(missing):
        accept(missing)
        return
    words = dict.fromkeys(word for one in sorted(missing) for word in one.assignments)
    raise InputError(
        f"{describe(missing)} You have not trusted that. If you do, say so once, with "
        f"qrltui.trust(RUN_OR_FILE) in Python or: {shlex.join(['qrltui', 'trust', *words])}",
        min(missing).key,
    )


def untrusted(code: Iterable[Code]) -> set[Code]:
    accept_typed(code := set(code))
    return set(filter(_is_unknown, code))


def accept_typed(code: set[Code]) -> None:
    """Whatever of `code` the user has just typed is trusted from here on."""
    if unknown := set(filter(_is_unknown, code)):
        accept(unknown & _users[-1].typed())


def describe(code: Iterable[Code]) -> str:
    return f"This uses {', and '.join(one.phrase for one in sorted(code))}."


def question(code: Iterable[Code]) -> str:
    return f"{describe(code)} Do you trust it?"


def accept(code: Iterable[Code]) -> None:
    """Remember for good. A file for each needs no lock, however many jobs start at once."""
    for one in code:
        try:
            _records().mkdir(0o700, parents=True, exist_ok=True)
            _record(one).write_text(json.dumps(one))
        except OSError:
            # A home folder is often read-only in a batch job, or at its quota.
            lend([one])


def lend(code: Iterable[Code]) -> None:
    """Trust in this process and those that it starts, and remember nothing."""
    digests = {*os.environ.get(LENT, "").split(), *(one.digest for one in code)}
    os.environ[LENT] = " ".join(sorted(digests))


def forget(code: Iterable[Code]) -> None:
    for one in code:
        _record(one).unlink(missing_ok=True)


def remembered() -> list[Code]:
    found = []
    for path in _records().glob("*.json"):
        with suppress(OSError, ValueError, TypeError):
            found.append(Code(*json.loads(path.read_bytes())))
    return sorted(found)


def module_code(env_id: str, module_folder: str) -> Code | None:
    """For module:Id or module:function. One name in two folders is two pieces of code."""
    module, has_module, _ = env_id.partition(":")
    if not has_module:
        return None
    folders = (os.path.realpath(one) for one in (module_folder, ".") if one and "\0" not in one)
    package = module.partition(".")[0]
    folder = next((one for one in folders if PathFinder.find_spec(package, [one])), "")
    return Code("env.id", env_id, folder)


def function_code(name: str, folder: str = ".") -> Code:
    """For a circuit's module:function, which is imported with `folder` on the path."""
    return Code("circuit.custom", name.strip(), os.path.realpath(folder))


def keyword_code(keywords: Mapping[str, Any]) -> set[Code]:
    """Numbers and plain words are data. An environment may import or open any other text."""
    return {
        Code(f"env.kwargs.{name}", text)
        for name, value in keywords.items()
        for text in _texts(value)
        if not _PLAIN_WORDS.fullmatch(text)
    }


def _is_unknown(code: Code) -> bool:
    is_lent = code.digest in os.environ.get(LENT, "").split()
    return not (is_lent or os.path.isfile(_record(code)))  # noqa: PTH113


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for item in value.items() if isinstance(value, Mapping) else value:
            yield from _texts(item)


def _records() -> Path:
    """Never relative to the current folder, which may be someone else's."""
    state = Path(os.environ.get("XDG_STATE_HOME", ""))
    return (state if state.is_absolute() else Path.home() / ".local/state") / "qrltui/trusted"


def _record(code: Code) -> Path:
    return _records() / f"{code.digest}.json"
