"""Choosing the options for Ray and Tune, and starting Ray's driver without holding up the keys."""

import asyncio
from collections.abc import Callable
from typing import Literal, TypeVar, get_args, get_origin

from ..cluster.options import Executor, Options
from ..envs.errors import InputError, TrainingError
from .dialogs import Choice, Menu, Prompt
from .page import Page

Chosen = TypeVar("Chosen", bound=Options)


def edit_options(page: Page, title: str, now: Chosen, take: Callable[[Chosen], None]) -> None:
    """A menu that comes back after each change, until Escape."""
    fields = type(now).model_fields

    def show(options: Chosen, current: str | None = None) -> None:
        choices = [
            Choice(name, f"{name.replace('_', ' ')}: {_shown(options, name)}", str(one.description))
            for name, one in fields.items()
        ]
        page.app.push_screen(Menu(title, choices, current), lambda name: ask(options, name))

    def ask(options: Chosen, name: str | None) -> None:
        if not name:
            return

        def changed(new: Chosen | None) -> None:
            take(new or options)
            show(new or options, name)

        about, label = str(fields[name].description), name.replace("_", " ").capitalize()
        if words := _words(fields[name].annotation):
            choices = [Choice(options.changed({name: word}), word) for word in words]
            page.app.push_screen(Menu(label, choices, options, about), changed)
        else:
            text = str(options.given.get(name, ""))
            prompt = Prompt(label, about, text, lambda text: _typed(options, name, text.strip()))
            page.app.push_screen(prompt, changed)

    show(now)


def start_in_background(page: Page, executor: Executor, start: Callable[[], object]) -> None:
    """`start` launches the driver, which takes seconds. The work outlives the page."""
    app = page.app

    async def wait() -> None:
        try:
            await asyncio.to_thread(start)
        except (InputError, TrainingError, OSError) as error:
            app.notify(str(error), severity="error", markup=False, timeout=30)
        page.poll_now()

    if any(worker.group == "ray" and not worker.is_finished for worker in app.workers):
        raise InputError("Ray is still starting. Wait a moment.")
    app.notify(f"{executor.opening}…", markup=False)
    app.run_worker(wait(), group="ray")


def _shown(options: Options, name: str) -> str:
    if isinstance(options, Executor) and name == "executor":
        return "ray" if options.is_ray else "local"
    return "-" if (value := getattr(options, name)) in (None, "") else str(value)


def _words(kind: object) -> list[str]:
    literals = [one for one in (kind, *get_args(kind)) if get_origin(one) is Literal]
    return [word for one in literals for word in get_args(one)]


def _typed(options: Chosen, name: str, text: str) -> Chosen:
    """An empty text puts the default back."""
    others = type(options)(**{key: one for key, one in options.given.items() if key != name})
    if not text:
        return others
    if name == "address":
        return others.changed({"executor": "ray", name: text})
    try:
        number = int(text) if text.isdecimal() else float(text)
    except ValueError:
        raise InputError("Use a number.") from None
    return others.changed({name: number})
