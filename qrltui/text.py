"""Numbers as people read them, and other people's text made harmless."""

import re
import time

STAND_IN = "\ufffd"
# Controls besides tab and newline, marks that reorder or break a line, and what is no character.
_ACTIVE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069"
    "\ud800-\udfff\ufffe\uffff]"
)


def inert(text: str, stand_in: str = STAND_IN) -> str:
    """`text` with nothing that a terminal or an XML reader would act on."""
    return _ACTIVE.sub(stand_in, text)


def one_line(text: str) -> str:
    """Inert, and as long as before."""
    return inert(text).replace("\n", " ").replace("\t", " ")


def format_bytes(count: float) -> str:
    for unit, size in (("PB", 1e15), ("TB", 1e12), ("GB", 1e9), ("MB", 1e6)):
        if count >= size:
            return f"{count / size:,.1f} {unit}"
    return f"{count / 1e3:.1f} kB"


def format_seconds(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    minutes, second = divmod(round(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return (
        f"{hours}h {minute:02}m" if hours else f"{minute}m {second:02}s" if minute else f"{second}s"
    )


def format_moment(seconds: float) -> str:
    return time.strftime("on %Y-%m-%d at %H:%M", time.localtime(seconds))


def format_return(value: float | None) -> str:
    if value is None:
        return "-"
    # What is smaller still is the rounding error of a sum.
    if 1e-12 < abs(value) < 0.01:
        return f"{value:#.2g}"
    return f"{value:,.1f}" if abs(value) >= 10 else f"{value:.3f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
