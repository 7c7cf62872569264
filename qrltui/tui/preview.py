"""What the builder shows beside its form, as the draft changes."""

from collections.abc import Callable
from typing import TYPE_CHECKING, cast

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from ..conditions import training_cost
from ..config import choices_toml
from ..drawing.circuit import circuit_summary
from ..drawing.look import wrapped
from ..drawing.pipeline import pipeline
from ..envs.art import Art
from ..envs.canvas import centred, stacked
from ..envs.errors import InputError
from ..plan import Plan
from .draft import NAME, Draft
from .drawing import Draw, Pane

if TYPE_CHECKING:
    from .app import Workbench


class Preview(Vertical, can_focus_children=False):
    def __init__(self, draft: Draft) -> None:
        super().__init__(id="preview")
        self._draft = draft
        self.draw_circuit = self._of_plan(circuit_summary)
        self._panes = [
            Pane("Pipeline", self._of_plan(_pipeline_and_cost), id="pipeline"),
            Pane("Circuit", self.draw_circuit, id="circuit"),
            Pane("Environment", self._draw_environment, id="environment"),
        ]
        self._toml = Pane("As TOML", self._draw_toml, id="toml")

    def compose(self) -> ComposeResult:
        yield from self._panes[:2]
        yield Horizontal(self._panes[2], self._toml, id="extras")

    def redraw(self) -> None:
        problem = self._draft.problem
        for pane in self._panes:
            usual = "f shows it all" if pane.id == "circuit" else ""
            pane.set_caption("as last valid" if problem and problem.key != NAME else usual)
            pane.redraw()
        self._toml.redraw()

    def _of_plan(self, draw: Callable[[Plan, int], Text]) -> Draw:
        return lambda width, _: draw(self._draft.plan, width) if self._draft.plan else Text()

    def _draw_environment(self, width: int, height: int) -> Text:
        if (plan := self._draft.plan) is None:
            return Text()
        task, art = plan.task, Art(plan.config.env, plan.task)
        facts = ["stepped on the host" if task.stepping == "host" else "compiled"]
        facts += [f"at most {task.max_steps:,} steps"] if task.max_steps else []
        facts += [f"best return {task.best_return:g}"] if task.best_return is not None else []
        caption = centred(wrapped(Text(" · ".join(facts), "dim"), width), width)
        if art.example is None:
            return centred(caption, width, height)
        is_plain = cast("Workbench", self.app).look.is_plain
        frame = art.frame(art.example, width, height - 1, is_plain)
        return centred(stacked(centred(frame, width), caption), width, height)

    def _draw_toml(self, width: int, height: int) -> Text:
        try:
            text = Text(choices_toml(self._draft.choices))
        except InputError as error:
            text = Text(str(error), "red")
        text.highlight_regex(r"(?m)^\[.*", "magenta")
        return wrapped(text, width)


def _pipeline_and_cost(plan: Plan, width: int) -> Text:
    drawn, cost = pipeline(plan, width), training_cost(plan)
    return stacked(drawn, wrapped(Text(cost, "yellow"), width)) if cost else drawn
