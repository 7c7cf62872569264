"""What can be done to a run, from the list and from its monitor alike."""

from typing import ClassVar

from textual.binding import BindingType

from .. import control
from ..config import parse_value
from ..store.run import Run
from ..store.status import Status
from .dialogs import Choice, Menu, Prompt, Reader
from .draft import Draft
from .feed import draw_log, log_tail
from .keys import key
from .page import Page
from .replay import ReplayScreen

RUN_KEYS: list[BindingType] = [
    key("p", "replay", "Replay", "Watch the agent play, step by step"),
    key("s", "stop", "Stop", "Save and stop training"),
    key("r", "resume", "Resume", "Train on from the last checkpoint"),
    key("x", "extend", "Extend", "Raise the number of steps and train on"),
    key("e", "evaluate", "Evaluate", "Score the agent on new episodes", show=False),
    key("c", "clone", "Clone", "Open this run's settings in the builder", show=False),
    key("l", "log", "Log", "Read the worker's log", show=False),
]
_EVALUATIONS: list[Choice[tuple[str, ...]]] = [
    Choice((), "Latest checkpoint", "likeliest actions"),
    Choice(("--sample",), "Latest checkpoint", "sampled actions, as in training"),
    Choice(("--best",), "Best checkpoint", "likeliest actions"),
    Choice(("--best", "--sample"), "Best checkpoint", "sampled actions, as in training"),
]


class RunPage(Page):
    """A page with RUN_KEYS among its BINDINGS, which act on `run`."""

    RUN_ACTIONS: ClassVar = ("replay", "stop", "resume", "extend", "evaluate", "clone", "log")

    @property
    def run(self) -> Run:
        raise NotImplementedError

    @property
    def status(self) -> Status | None:
        """The last known status of `run`; None while there is no run."""
        raise NotImplementedError

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action not in self.RUN_ACTIONS:
            return True
        if (status := self.status) is None:
            return False
        return {
            "stop": status.is_active,
            "resume": status.state in ("stopped", "interrupted", "failed", "damaged"),
            "extend": not status.is_active,
            "replay": status.steps > 0,
            "evaluate": status.steps > 0,
        }.get(action, True)

    def action_replay(self) -> None:
        with self.reporting():
            self.app.push_screen(ReplayScreen(self.run))

    def action_stop(self) -> None:
        with self.reporting():
            control.request_stop(self.run)
            self.notify(f"Saving and stopping '{self.run.name}'.", markup=False, timeout=2)

    def action_resume(self) -> None:
        with self.reporting():
            control.detach(control.resumed_job(self.run))
        self.poll_now()

    def action_extend(self) -> None:
        run, status = self.run, self.run.status

        def extend(text: str) -> None:
            control.detach(control.resumed_job(run, {"run.steps": parse_value("run.steps", text)}))

        text = f"'{run.name}' has trained {status.steps:,} steps a seed. The new total:"
        self.app.push_screen(Prompt("Extend", text, str(2 * status.total_steps), extend))

    def action_evaluate(self) -> None:
        run = self.run
        is_listed = run.path == self.workbench.runs.folder / run.name
        reference = run.name if is_listed and not run.name.startswith("-") else str(run.path)

        def evaluate(options: tuple[str, ...] | None) -> None:
            if options is not None:
                self.workbench.action_command("eval", reference, "--episodes", "100", *options)

        self.app.push_screen(Menu("Evaluate on 100 episodes", _EVALUATIONS), evaluate)

    def action_clone(self) -> None:
        with self.reporting():
            draft = Draft(self.workbench.runs)
            draft.start_from_run(self.run)
            self.workbench.action_build(draft)

    def action_log(self) -> None:
        with self.reporting():
            log = log_tail(self.run)
            title = f"Log of {self.run.name}"
            self.app.push_screen(Reader(title, lambda width, _: draw_log(log, width), True))
