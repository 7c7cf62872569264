"""A user's own circuit. Their function runs once, and a run keeps only the text of its gates."""

import importlib
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.machinery import PathFinder
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from qrltui.envs.errors import InputError, did_you_mean
from qrltui.envs.trust import function_code, require

from .circuit import Circuit
from .gate_checks import MOST_GATES, check_gates, with_usual_name
from .gate_text import read_gates, write_gate

_KEY = "circuit.custom"


def parse_gates(text: str, wires: int, readout: Literal["z", "x", "p"]) -> Circuit:
    """The checked circuit that `text` describes. No code is run."""
    try:
        circuit = Circuit(wires, tuple(map(with_usual_name, read_gates(text))), readout)
        check_gates(circuit.gates, wires, circuit.is_photonic)
    except ValueError as error:
        raise InputError(str(error), "circuit.gates") from None
    return circuit


def load_gates(name: str, wires: int, layers: int, photonic: bool, folder: str) -> str:
    """The text of the gates that the function `name`, "module:function", returns.

    The module is looked for in `folder`, and then on Python's path.
    """
    module, function = _split(name)
    require([function_code(name, folder)])
    try:
        with _importing_from(folder, module.partition(".")[0]):
            gates = _call(module, function, wires, layers)
    except InputError:
        raise
    except (Exception, SystemExit) as error:  # Anything can go wrong in a user's own module.
        raise InputError(_explain(error, module, function, folder), _KEY) from error
    try:
        check_gates(gates, wires, photonic)
    except (ValueError, OverflowError) as error:
        raise InputError(f"in {name}, {error}", _KEY) from None
    return "\n".join([f"# {name}", *map(write_gate, gates)])


def _split(name: str) -> tuple[str, str]:
    module, _, function = name.strip().partition(":")
    if module.endswith(".py"):
        wanted = f"{Path(module).stem}:{function or 'function'}"
        raise InputError(f"name the module, not its file: {wanted}, run in its folder.", _KEY)
    if not all(word.isidentifier() for word in (*module.split("."), function)):
        raise InputError(f"write module:function, such as own_circuit:ladder, not '{name}'.", _KEY)
    return module, function


@contextmanager
def _importing_from(folder: str, package: str) -> Iterator[None]:
    """What `package` loads from `folder` is forgotten afterwards, so that an edit takes effect."""
    importlib.invalidate_caches()
    loaded, is_here = set(sys.modules), PathFinder.find_spec(package, [folder])
    sys.path.insert(0, folder)
    try:
        yield
    finally:
        if folder in sys.path:
            sys.path.remove(folder)
        for name in set(sys.modules) - loaded:
            if is_here and name.partition(".")[0] == package:
                del sys.modules[name]


def _call(module: str, function: str, wires: int, layers: int) -> list[Any]:
    found = importlib.import_module(module)
    if not callable(build := getattr(found, function, None)):
        hint = did_you_mean(function, set(dir(found)) - {function})
        where = getattr(found, "__file__", None) or module
        raise InputError(f"{where} has no function '{function}'.{hint}", _KEY)
    gates = build(wires, layers)
    if not isinstance(gates, Iterable):
        raise InputError(f"{function} returned {gates!r}. Return a list of gates.", _KEY)
    # One too many is enough to refuse an endless generator.
    return list(islice(gates, MOST_GATES + 1))


def _explain(error: BaseException, module: str, function: str, folder: str) -> str:
    if isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(f"{error.name}."):
        place = Path(folder).absolute()
        return f"there is no module '{module}' in {place} or on Python's path. Run in its folder."
    frames = traceback.extract_tb(error.__traceback__)
    file = f"{module.rpartition('.')[2]}.py"
    theirs = [frame for frame in frames if frame.filename != __file__]
    lines = [frame.lineno for frame in theirs if Path(frame.filename).name == file]
    where = f" at line {lines[-1]}" if lines else ""
    return f"{module}:{function}(wires, layers) failed{where}: {type(error).__name__}: {error}"
