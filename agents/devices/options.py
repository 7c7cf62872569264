"""A device's options. A credential is only ever named, as $NAME, and read when the device opens.

No message here repeats a value, since any may be a credential.
"""

import os
import re
import shlex
import tomllib
from typing import Any

from qrltui.envs.errors import InputError
from qrltui.envs.trust import Code

from .settings import is_plug_in

_KEY = "simulator.options"
_VARIABLE = re.compile(r"\$([A-Za-z_]\w*)")
_SECRET = r"token|secret|passw|passphrase|\bpass\b|pwd|key|credential|auth|bearer|jwt"
# A password within an address, or a secret's key within an address or a table.
_HOLDS_SECRET = re.compile(rf"://[^/]*@|({_SECRET})[\w\"' ]*[=:]", re.IGNORECASE)
_SET_ELSEWHERE = {"wires": "The circuit decides them.", "shots": "Use --shots."}
# A shorter value of a variable that no option names is a switch, such as "true".
_SHORTEST_SECRET = 8


def parse_options(text: str) -> dict[str, str]:
    """Each option's value as it was written."""
    try:
        words = [word.partition("=") for word in shlex.split(text)]
    except ValueError:
        raise InputError("a quotation mark is not closed.", _KEY) from None
    for key, equals, value in words:
        if not (equals and key.isidentifier()):
            reason = "write KEY=VALUE words with spaces between, as in 'backend=aer_simulator'."
            raise InputError(reason, _KEY)
        if key in _SET_ELSEWHERE:
            raise InputError(f"'{key}' cannot be set here. {_SET_ELSEWHERE[key]}", _KEY)
        if (_looks_secret(key) or _HOLDS_SECRET.search(value)) and not _VARIABLE.fullmatch(value):
            raise InputError(
                f"'{key}' looks like a credential, and settings are stored. Put it in an "
                f"environment variable and write '{key}=$NAME', in single quotes.",
                _KEY,
            )
    return {key: value for key, _, value in words}


def device_code(name: str, text: str) -> set[Code]:
    """A plug-in may cost money, and options may hand it credentials or name anything."""
    found = {Code("simulator.name", name)} if is_plug_in(name) else set()
    # Parsing refuses a credential, which must be neither shown nor remembered.
    return found | ({Code(_KEY, text, name)} if parse_options(text) else set())


def named_variables(text: str) -> list[str]:
    found = map(_VARIABLE.fullmatch, parse_options(text).values())
    return [variable[1] for variable in found if variable]


def device_arguments(text: str) -> dict[str, Any]:
    """The keyword arguments that the options stand for."""
    return {key: _value(written) for key, written in parse_options(text).items()}


def secrets(text: str) -> dict[str, str]:
    """By variable: what the options name, and what a plug-in may read for itself."""
    named = named_variables(text)
    return {
        name: value
        for name, value in os.environ.items()
        if (value and name in named)
        or (_is_secret_variable(name) and len(value) >= _SHORTEST_SECRET)
    }


def redacted(message: str, hidden: dict[str, str]) -> str:
    for name, value in sorted(hidden.items(), key=lambda entry: -len(entry[1])):
        message = message.replace(value, f"${name}")
    return message


def _looks_secret(name: str) -> bool:
    return bool(re.search(_SECRET, name, re.IGNORECASE))


def _is_secret_variable(name: str) -> bool:
    return _looks_secret(name) and name not in ("PWD", "OLDPWD")


def _value(written: str) -> Any:
    if variable := _VARIABLE.fullmatch(written):
        if not os.environ.get(variable[1]):
            raise InputError(f"the environment variable {variable[1]} is not set. Export it.", _KEY)
        return os.environ[variable[1]]
    try:
        as_toml = written.lower() if written in ("True", "False") else written
        return tomllib.loads(f"v = {as_toml}")["v"]
    except tomllib.TOMLDecodeError:
        return written
