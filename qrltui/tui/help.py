"""The help: first the focused thing, then the screen, then the keys that apply now."""

from rich.text import Text

from ..drawing.look import wrapped
from ..envs.canvas import side_by_side, stacked
from .dialogs import Reader
from .keys import key_name, offered
from .page import Page

_KEY_WIDTH = 7


def help_for(page: Page) -> Reader:
    sections = [page.explain(), (page.TITLE or "", page.HELP or "")]
    keys = [(key_name(active.binding), active.tooltip) for active in offered(page)]

    def draw(width: int, height: int) -> Text:
        blocks = []
        for title, text in sections:
            if text:
                blocks += [Text(title, "bold magenta"), wrapped(Text(text), width), Text()]
        blocks.append(Text("Keys", "bold magenta"))
        for name, meaning in keys:
            label = Text(name.rjust(_KEY_WIDTH), "bold cyan")
            blocks.append(side_by_side(label, wrapped(Text(meaning), width - _KEY_WIDTH - 2)))
        return stacked(*blocks)

    return Reader("Help", draw)
