"""The drawings that `qrltui show` prints below its tables."""

import shlex
from typing import Annotated, Literal

import typer
from rich.text import Text

from ..envs.errors import InputError
from ..store.run import Run
from ..store.searches import Search
from .common import out, say
from .terminal import print_drawing, terminal_look

View = Literal["losses", "reconstruction", "latent", "policy", "search"]
ViewOption = Annotated[
    View | None, typer.Option(help="Draw this in place of the curve and the circuit.")
]
ViewSeed = Annotated[int | None, typer.Option(help="The seed of --view. Default: the first.")]
_WIDEST = 100


def print_pictures(run: Run, view: View | None, seed: int | None, ascii: bool) -> None:
    from ..drawing.circuit import circuit_summary
    from ..drawing.curves import (
        METRIC_TITLES,
        Curves,
        Framing,
        drawn_metrics,
        learning_curve,
        metric_curve,
    )
    from ..drawing.search import search_view
    from ..store.status import SCORE_WINDOW

    plan, look, width = run.plan, terminal_look(ascii), min(out.width, _WIDEST)
    search = Search.load(run) if run.search_path.exists() else None
    if view == "search" and not search:
        raise InputError(f"'{run.name}' has no architecture search to show.", "--view")
    searched: dict[str, Text] = {}
    found = None
    if search and view in (None, "search"):
        row = _row_of(seed, search.seeds)
        title = f"Search, seed {search.seeds[row]}"
        searched, found = {title: search_view(search, row, width, 14, look)}, search.circuit(row)
    circuit = {"Circuit": circuit_summary(plan, width, run.status.kept_norm, found)}
    if view is None:
        returns = Curves.of_returns(run)
        returns.refresh()
        curve = learning_curve({"": returns}, width, 14, look, Framing(), plan.task.best_return)
        pictures = {f"Return, mean of {SCORE_WINDOW} episodes": curve} | searched | circuit
    elif view == "search":
        pictures = searched | circuit
    elif view == "losses":
        metrics = Curves.of_metrics(run)
        metrics.refresh()
        pictures = {
            METRIC_TITLES[name]: metric_curve(metrics, name, width, 8, look, Framing())
            for name in drawn_metrics(plan)
        }
    else:
        from ..drawing.agent_art import AgentArt
        from ..drawing.views import VIEWS
        from ..store.recordings import load_views

        if not run.views_path.exists():
            raise InputError(f"training has written no views of '{run.name}'.", "--view")
        views = load_views(run.views_path, plan.task)
        seeds = views.seeds.tolist()
        row, (title, draw) = _row_of(seed, seeds), VIEWS[view]
        picture = draw(AgentArt(plan), views, row, width, 17, look)
        pictures = {f"{title}, seed {seeds[row]} at step {views.step:,}": picture}
    for title, picture in pictures.items():
        say(f"\n{title}", "bold")
        print_drawing(picture, look)
    if search and searched:
        command = shlex.join(["qrltui", "train", str(run.winner_path(search.seeds[row]))])
        say(f"\nTo train this circuit afresh: {command}")


def _row_of(seed: int | None, seeds: list[int]) -> int:
    if seed not in (None, *seeds):
        raise InputError(f"the views cover seeds {seeds[0]} to {seeds[-1]}. Use one.", "--seed")
    return seeds.index(seeds[0] if seed is None else seed)
