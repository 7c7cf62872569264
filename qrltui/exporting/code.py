"""Writing Python source. Text from a run enters it only through `literal`."""

import ast
import inspect
import re
import sys
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from ..envs.errors import InputError
from ..store.files import Arrays
from . import helpers

_HELPERS = {name: one for name, one in vars(helpers).items() if inspect.isfunction(one)}


def literal(value: object) -> str:
    text = repr(value.item() if isinstance(value, np.generic) else value)
    try:
        ast.literal_eval(text)
    except (ValueError, SyntaxError):
        raise InputError(f"a script cannot hold the key {text}. Use text or numbers.") from None
    # Double quotes, like the rest of a script, where that takes no escaping.
    return f'"{text[1:-1]}"' if re.fullmatch(r"'[^'\"]*'", text) else text


def function(signature: str, docstring: str, body: Iterable[str]) -> str:
    """An assignment whose only use is to be returned becomes the return itself."""
    *lines, last = [f'"""{docstring}"""', *body]
    name, _, value = lines[-1].partition(" = ")
    if last == f"return {name}":
        lines, last = lines[:-1], f"return {value}"
    return "\n".join([f"def {signature}:", *indented([*lines, last])])


def indented(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def bracketed(opening: str, items: list[str], closing: str) -> list[str]:
    """On one line if that is short, and otherwise with a line for each item."""
    line = f"{opening}{', '.join(items)}{closing}"
    return [line] if len(line) <= 92 else [opening, *indented(f"{one}," for one in items), closing]


def helpers_for(code: str) -> list[str]:
    """The source of the helpers that `code` calls."""
    called = {node.id for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)}
    return [inspect.getsource(one).rstrip() for name, one in _HELPERS.items() if name in called]


def weights_for(code: str, weights: Arrays) -> Arrays:
    """Those that `code` names, by themselves or by their layer."""
    named = {node.value for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Constant)}
    return {key: one for key, one in weights.items() if named & {key, key.rpartition("/")[0]}}


def array_lines(array: np.ndarray) -> list[str]:
    """With the fewest digits that give back the same numbers."""
    if array.size > 8 and np.ptp(array) == 0:
        return [f"np.full({array.shape}, {array.flat[0]!s})"]
    text = np.array2string(
        array, 88, separator=", ", threshold=sys.maxsize, formatter={"all": str}, legacy=False
    )
    lines = [line for line in text.splitlines() if line]
    return (
        [f"np.array({text})"]
        if len(text) < 50 and len(lines) == 1
        else [
            "np.array(",
            *indented(lines),
            ")",
        ]
    )


def defined(code: str, name: str) -> Callable[..., Any]:
    """The function `name` of our own `code`, so that every format computes what a script does."""
    scope: dict[str, Any] = {"np": np, **_HELPERS}
    exec(code, scope)
    return scope[name]
