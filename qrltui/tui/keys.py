"""One table of keys on each screen feeds the dispatch, the footer, the help and the palette."""

from collections.abc import Callable
from functools import partial

from rich.text import Text
from textual.binding import ActiveBinding, Binding
from textual.screen import Screen

from .drawing import Links

_SHORT_NAMES = {"escape": "esc", "question_mark": "?", "slash": "/", "colon": ":"}
_SHORT_NAMES |= {"exclamation_mark": "!"}


def key(
    keys: str, action: str, label: str, meaning: str, show: bool = True, display: str | None = None
) -> Binding:
    """`label` is for the footer, if `show`; `meaning` is for the help and the palette."""
    return Binding(keys, action, label, show, display, tooltip=meaning)


def offered(screen: Screen) -> list[ActiveBinding]:
    """The keys that apply now, one for each action."""
    by_action: dict[str, ActiveBinding] = {}
    for active in screen.active_bindings.values():
        if active.enabled and active.tooltip and not active.binding.system:
            by_action.setdefault(active.binding.action, active)
    # Textual lists a key that it binds itself, such as Tab, ahead of a screen's own order.
    declared = list(screen.BINDINGS)
    rank = {b.action: at for at, b in enumerate(declared) if isinstance(b, Binding)}
    return sorted(by_action.values(), key=lambda one: rank.get(one.binding.action, len(declared)))


def key_name(binding: Binding) -> str:
    return binding.key_display or _SHORT_NAMES.get(binding.key, binding.key)


class KeyBar(Links):
    """The footer. Keys that do not fit are left to the help, whose own key always shows."""

    def __init__(self) -> None:
        super().__init__(self._keys)

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.redraw())

    def _keys(self, width: int) -> list[tuple[Text, Callable[[], object]]]:
        shown = [active.binding for active in offered(self.screen) if active.binding.show]
        labels = {
            binding: Text.assemble(
                " ", (key_name(binding), "bold cyan"), f" {binding.description} "
            )
            for binding in shown
        }
        way_out = "escape" if any(binding.key == "escape" for binding in shown) else "q"
        spare = [binding for binding in shown if binding.key not in ("question_mark", way_out)]
        while spare and sum(label.cell_len for label in labels.values()) > width:
            del labels[spare.pop()]
        return [(label, partial(self.app.simulate_key, b.key)) for b, label in labels.items()]
