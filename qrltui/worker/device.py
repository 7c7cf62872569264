"""Training on an external simulator: one update at a time, counted, and within the budget."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn, TypeVar

import numpy as np

from ..agents.devices.link import OverBudget, link_of
from ..agents.devices.waiting import wait_for
from ..conditions import training_cost
from ..plan import Plan, budget_shortfall
from ..store.files import Arrays
from .group import Group, Stopped

Result = TypeVar("Result")
_COUNT = "training/executions"
"""In a checkpoint, for a run whose status is lost."""


class Device:
    """Its group is a single run, since each has a budget of its own."""

    def __init__(self, group: Group, plan: Plan) -> None:
        (self._journal,), self._group, self._plan = group.live, group, plan
        self._link, status = link_of(plan.config), self._journal.status
        status.executions = max(status.executions, int(self._journal.saved.get(_COUNT, [0])[0]))
        assert plan.blueprint.circuit
        self._journal.log(training_cost(plan, status.steps, status.executions))
        group.announce("starting", f"Opening {plan.config.simulator.name}.")
        self._link.open(plan.blueprint.circuit.wires, plan.config.run.seed, status.executions)

    def arrays(self) -> Arrays:
        """For the checkpoint."""
        return {_COUNT: np.full(len(self._journal.seeds), self._link.executions)}

    @contextmanager
    def muted(self) -> Iterator[None]:
        """For calls whose results are thrown away."""
        self._link.is_muted = True
        try:
            yield
        finally:
            self._link.is_muted = False

    def update(self, number: int, make: Callable[[], Result]) -> Result:
        """Make update `number`, counted from 0, unless the budget might not last through it."""
        config, link = self._plan.config, self._link
        if reason := budget_shortfall(self._plan, link.executions):
            self._stop(reason)
        link.forget()
        # Until then DQN throws its gradients away.
        is_filling = (number + 1) * config.steps_per_update < config.dqn.learning_starts
        link.wants_slopes = not (config.uses("dqn.replay") and is_filling)
        return self.watched(make)

    def watched(self, call: Callable[[], Result]) -> Result:
        """A device may take hours over one call, so meanwhile the count is kept and a stop obeyed.

        If this raises, the trainer's state is spoilt, and must not be saved.
        """

        try:
            result = wait_for(self._link, call, self._look)
        except (Stopped, OverBudget) as reason:
            self._count()
            self._stop(str(reason))
        finally:
            self._count()
        return result

    def _look(self) -> None:
        self._count()
        self._journal.publish()
        self._group.release_waiting()
        if self._group.wants_stop(self._journal):
            raise Stopped

    def _count(self) -> None:
        status, executions = self._journal.status, self._link.executions
        status.shots += (executions - status.executions) * self._link.shots
        status.executions = executions

    def _stop(self, reason: str) -> NoReturn:
        """The last whole update has been saved."""
        self._journal.end("stopped", reason)
        raise Stopped
