"""Pretraining the builder's autoencoder. `qrltui pretrain` does the work: it loads an engine."""

from collections.abc import Callable
from pathlib import Path

from ..control import autoencoder_file
from ..envs.errors import InputError
from ..plan import make_plan
from ..sources import assignments
from ..store.autoencoders import KEY, check_new_file
from ..store.files import typed_path
from .commands import CommandDialog
from .dialogs import Choice, Menu, Prompt
from .draft import Draft
from .page import Page

_USES = [
    Choice("hot", "Hot start", "Start from it, and train it on"),
    Choice("frozen", "Frozen", "Start from it, and never change it"),
    Choice("", "Not now", f"Keep the file; {KEY} takes it later"),
]


def ask_to_pretrain(page: Page, draft: Draft, on_change: Callable[[], None]) -> None:
    """Ask for a file, pretrain into it, and offer it to `draft`. Raises InputError."""
    plan = draft.checked_plan()
    if not plan.blueprint.has_autoencoder:
        try:
            # Evolution has a decoder only where one is pretrained.
            make_plan(draft.choices | {"autoencoder.mode": "hot"})
        except InputError:
            reason = "There is no autoencoder to pretrain. Choose a type with a decoder first."
            raise InputError(reason) from None

    def run(path: Path | None) -> None:
        if path:
            words = ["pretrain", *filter(None, [draft.source]), f"--out={path}"]
            dialog = CommandDialog(words + assignments(draft.overrides), draft.runs)
            page.app.push_screen(dialog, lambda _: offer(path))

    def offer(path: Path) -> None:
        def use(mode: str | None) -> None:
            if mode:
                draft.set(KEY, str(path))
                draft.set("autoencoder.mode", mode)
                on_change()

        # The file appears only once it is whole.
        if path.exists():
            page.app.push_screen(Menu("Use it", _USES, text=f"Saved {path}."), use)

    config = plan.config
    text = (
        f"Fit the {config.autoencoder.type} autoencoder, one for each seed, to "
        f"{config.pretrain.observations:,} observations of a random policy, on the "
        f"{config.pretrain.schedule} schedule (see pretrain under Advanced).\nThe file to save:"
    )
    page.app.push_screen(Prompt("Pretrain", text, autoencoder_file(plan), _new_file), run)


def _new_file(text: str) -> Path:
    path = typed_path(text.strip())
    check_new_file(path)
    return path
