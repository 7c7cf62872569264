"""What can be done to a run, from the list and from its monitor alike."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

from textual.binding import BindingType

from .. import control
from ..action_rules import action_rules
from ..command_lines import run_argument
from ..conditions import training_cost
from ..config import Choices, parse_value
from ..diagnosis.stand_in import require_circuit
from ..envs.trust import Code
from ..named_code import named_code, played_code
from ..plan import budget_shortfall
from ..sources import arguments
from ..store.run import Run
from ..store.status import Status
from .conditions import ask_conditions, conditions_row, cost_of, with_cost_agreed
from .consent import with_consent
from .diagnose import DiagnoseScreen
from .dialogs import Choice, Menu, Prompt, Reader
from .draft import Draft
from .export import open_export
from .feed import draw_log, log_tail
from .keys import key
from .page import Page
from .replay import ReplayScreen
from .robustness import open_robustness
from .verify import open_verify

RUN_KEYS: list[BindingType] = [
    key("p", "replay", "Replay", "Watch the agent play, step by step"),
    key("s", "stop", "Stop", "Save and stop training"),
    key("r", "resume", "Resume", "Train on from the last checkpoint"),
    key("x", "extend", "Extend", "Raise the number of steps and train on"),
    key("e", "evaluate", "Evaluate", "Score the agent on new episodes", show=False),
    key("g", "diagnose", "Diagnose", "Measure the circuit's gradients, and judge them", show=False),
    key("V", "verify", "Verify", "Check the agent against PennyLane or Piquasso", show=False),
    key("N", "robustness", "Robustness", "Score the agent under shots and noise", show=False),
    key("E", "export", "Export", "Write the circuit, a script, an episode or curves", show=False),
    key("c", "clone", "Clone", "Open this run's settings in the builder", show=False),
    key("l", "log", "Log", "Read the worker's log", show=False),
]


class RunPage(Page):
    """A page with RUN_KEYS among its BINDINGS, which act on `run`."""

    RUN_ACTIONS: ClassVar = (
        "replay",
        "stop",
        "resume",
        "extend",
        "evaluate",
        "diagnose",
        "verify",
        "robustness",
        "export",
        "clone",
        "log",
    )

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
            "verify": status.steps > 0,
            "robustness": status.steps > 0,
        }.get(action, True)

    def action_replay(self) -> None:
        with self.reporting():
            self.app.push_screen(ReplayScreen(self.run))

    def action_stop(self) -> None:
        with self.reporting():
            control.request_stop(self.run)
            self.notify(f"Saving and stopping '{self.run.name}'.", markup=False, timeout=2)

    def action_resume(self) -> None:
        self._if_trusted(self._resume, named_code)

    def action_extend(self) -> None:
        self._if_trusted(self._extend, named_code)

    def action_evaluate(self) -> None:
        self._if_trusted(self._evaluate)

    def action_diagnose(self) -> None:
        """It reads only the run's folder, so there is no code to ask about."""
        with self.reporting():
            require_circuit(self.run.plan.blueprint)
            self.app.push_screen(DiagnoseScreen(self.run.name, [str(self.run.path)]))

    def action_verify(self) -> None:
        self._if_trusted(partial(open_verify, self))

    def action_robustness(self) -> None:
        self._if_trusted(partial(open_robustness, self))

    def action_export(self) -> None:
        self._if_trusted(partial(open_export, self))

    def action_clone(self) -> None:
        self._if_trusted(self._clone, named_code)

    def action_log(self) -> None:
        with self.reporting():
            log = log_tail(self.run)
            title = f"Log of {self.run.name}"
            self.app.push_screen(Reader(title, lambda width, _: draw_log(log, width), True))

    def _if_trusted(
        self, act: Callable[[Run], None], code: Callable[[Choices], set[Code]] = played_code
    ) -> None:
        """For whatever makes the run's environment. Only training uses the run's own device."""
        run = self.run
        with self.reporting():
            with_consent(self, code(run.config.as_choices()), lambda: act(run))

    def _resume(self, run: Run) -> None:
        def resume() -> None:
            control.detach(control.resumed_job(run))
            self.poll_now()

        status = run.status
        if reason := budget_shortfall(run.plan, status.executions):
            self._resume_with_budget(run, reason)
        else:
            with_cost_agreed(self, training_cost(run.plan, status.steps, status.executions), resume)

    def _resume_with_budget(self, run: Run, reason: str) -> None:
        def resume(text: str) -> None:
            changes = {"simulator.budget": parse_value("simulator.budget", text)}
            control.detach(control.resumed_job(run, changes))

        status = run.status
        enough = status.executions + run.plan.executions(status.steps)
        text = f"{reason} {enough:,} is enough to finish. The new budget:"
        self.app.push_screen(Prompt("Resume", text, str(enough), resume))

    def _extend(self, run: Run) -> None:
        status = run.status

        def extend(text: str) -> None:
            control.detach(control.resumed_job(run, {"run.steps": parse_value("run.steps", text)}))

        text = f"'{run.name}' has trained {status.steps:,} steps a seed. "
        if each := run.plan.update_executions:
            config = run.config
            text += (
                f"Every {config.steps_per_update:,} more take up to {each:,} circuit executions "
                f"on {config.simulator.name}. "
            )
        text += "The new total:"
        self.app.push_screen(Prompt("Extend", text, str(2 * status.total_steps), extend))

    def _evaluate(self, run: Run, conditions: Choices | None = None) -> None:
        plan, changes = run.plan, conditions or {}
        # On a device every step has its price.
        episodes = 10 if "simulator.name" in changes else 100

        def evaluate(chosen: Any) -> None:
            if chosen is ask_conditions:
                ask_conditions(self, plan, changes, partial(self._evaluate, run))
            elif chosen is not None:
                words = [
                    run_argument(run, self.workbench.runs),
                    "--episodes",
                    str(episodes),
                    *chosen,
                ]
                start = partial(self.workbench.action_command, "eval", *words)
                with_cost_agreed(
                    self, cost_of(plan, changes, episodes * plan.config.run.seeds), start
                )

        checkpoints = {"Latest checkpoint": (), "Best checkpoint": ("--best",)}
        choices = [
            Choice(
                (*options, *["--sample"] * sample, *arguments(None, changes)),
                label,
                f"{rule} actions",
            )
            for label, options in checkpoints.items()
            for sample, rule in action_rules(plan.blueprint).items()
        ]
        choices += conditions_row(plan, changes)
        self.app.push_screen(Menu(f"Evaluate on {episodes} episodes", choices), evaluate)

    def _clone(self, run: Run) -> None:
        draft = Draft(self.workbench.runs)
        draft.start_from_run(run)
        self.workbench.action_build(draft)
