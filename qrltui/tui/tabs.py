"""A row of numbered tabs."""

from collections.abc import Callable, Sequence
from functools import partial

from rich.text import Text
from textual.binding import Binding, BindingType

from .keys import key


def tab_keys(tabs: Sequence[str]) -> list[BindingType]:
    meaning = f"Go to the next tab; 1 to {len(tabs)} go directly"
    return [
        key("right", "turn(1)", "Tabs", meaning, display="←→"),
        Binding("left", "turn(-1)", show=False),
        *(Binding(str(n), f"tab({tab!r})", show=False) for n, tab in enumerate(tabs, 1)),
    ]


def tab_links(
    tabs: Sequence[str], current: str, go_to: Callable[[str], object], width: int
) -> list[tuple[Text, Callable[[], object]]]:
    """For `Links`. In a narrow row only the current tab has its name."""
    links: list[tuple[Text, Callable[[], object]]] = []
    for number, tab in enumerate(tabs, 1):
        label = f" {number} {tab} " if width >= 60 or tab == current else f" {number} "
        style = "bold reverse cyan" if tab == current else "dim"
        links.append((Text(label, style), partial(go_to, tab)))
    return links
