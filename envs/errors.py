"""The errors that users see. They stand in the lowest layer because every layer raises them."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A refused input. The message names the cause and the remedy; `key` is the setting."""

    def __init__(self, reason: str, key: str | None = None) -> None:
        super().__init__(f"{key}: {reason}" if key else reason)
        self.reason = reason
        self.key = key


class TrainingError(RuntimeError):
    """Training cannot go on, for a cause that the message explains without a traceback."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence, with a leading space, that suggests the closest known name; or nothing."""
    close = get_close_matches(name, list(known), n=1)
    return f" Did you mean '{close[0]}'?" if close else ""


def whole_number(value: object, least: int, most: int, key: str) -> int:
    """`value`, if it is a whole number within the limits."""
    if type(value) is not int or not least <= value <= most:
        reason = f"{value!r} is not allowed. Use a whole number from {least} to {most}."
        raise InputError(reason, key)
    return value
