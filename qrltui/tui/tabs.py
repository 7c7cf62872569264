"""A row of numbered tabs."""

from collections.abc import Callable, Sequence
from functools import partial

from rich.text import Text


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
