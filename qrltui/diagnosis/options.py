"""How much a diagnosis measures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from ..agents.sizing import MOST_WIRES
from ..envs.errors import InputError

_MOST_DRAWS, _MOST_LAYERS, _MOST_STATES, _MOST_ACTIONS = 100_000, 200, 1024, 2**16


@dataclass(frozen=True)
class Options:
    """What is None follows from the circuit. Its own size is always measured."""

    draws: int | None = None
    widths: Sequence[int] | None = None
    depths: Sequence[int] | None = None
    states: int = 8
    """Inputs that one Fisher matrix averages over."""
    actions: int | None = None
    """Of the Born policies."""
    two_design: bool = False
    floor: bool = False
    """Raise a Born policy's probabilities to 1/n²."""

    def __post_init__(self) -> None:
        _check("draws", [] if self.draws is None else [self.draws], 8, _MOST_DRAWS)
        _check("widths", self.widths, 1, MOST_WIRES)
        _check("depths", self.depths, 1, _MOST_LAYERS)
        _check("states", [self.states], 1, _MOST_STATES)
        if (actions := self.actions) is not None:
            _check("actions", [actions], 2, _MOST_ACTIONS)
            if actions & (actions - 1):
                reason = f"a Born policy reads whole bits. Use a power of two, not {actions}."
                raise InputError(reason, "actions")


def parse_options(texts: Mapping[str, str | None], **switches: bool) -> Options:
    """From what was typed: a number, or for sizes a text such as "2,4,6" or "none"."""
    given: dict[str, Any] = dict(switches)
    for key, text in texts.items():
        if text is None:
            continue
        is_sizes = key in ("widths", "depths")
        try:
            words = [] if text == "none" else text.split(",")
            given[key] = list(map(int, words)) if is_sizes else int(text)
        except ValueError:
            form = "numbers like 2,4,6, or none" if is_sizes else "a whole number"
            raise InputError(f"cannot read {text!r}. Write {form}.", key) from None
    return Options(**given)


def _check(key: str, values: Sequence[int] | None, least: int, most: int) -> None:
    if isinstance(values, str | int | float):
        raise InputError(f"{values!r} is not allowed. Use a list of whole numbers.", key)
    for value in () if values is None else values:
        if not (isinstance(value, Integral) and least <= value <= most):
            reason = f"{value!r} is not allowed. Use whole numbers from {least} to {most:,}."
            raise InputError(reason, key)
