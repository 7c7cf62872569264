"""Early stopping, by Ray Tune's ASHA scheduler."""

from copy import deepcopy
from types import SimpleNamespace
from typing import Any

from ray.tune.schedulers import ASHAScheduler, TrialScheduler

from ..groups import PRUNED, share_done
from ..store.run import Run
from ..store.status import UNREADABLE, Status
from ..text import counted, format_return
from .options import LAST_RUNG, Tuning
from .scores import METRIC, final_return_at


class Pruner:
    def __init__(self, tuning: Tuning, earlier: list[Run]) -> None:
        """The `earlier` runs set the bar at the rungs that they have reached."""
        self._tuning = tuning
        self._scheduler = ASHAScheduler(
            "percent", METRIC, "max", LAST_RUNG + 1, tuning.grace, tuning.reduction
        )
        self._scores: dict[int, dict[str, float | None]] = {rung: {} for rung in tuning.rungs}
        self._goals: dict[str, int] = {}
        statuses = {run: run.status for run in earlier}
        self.judge({run: one for run, one in statuses.items() if one.state not in UNREADABLE})

    def judge(self, statuses: dict[Run, Status]) -> dict[str, str]:
        """The names of those that have reached a rung and should stop there, with the reason."""
        verdicts: dict[str, str] = {}
        for rung, scores in self._scores.items():
            arrived = {
                run.name: final_return_at(run, rung)
                for run, status in statuses.items()
                if run.name not in scores and run.name not in verdicts
                if 100 * share_done(status, self._episode_goal(run)) >= rung
            }
            scores |= arrived
            scored = {name: score for name, score in arrived.items() if score is not None}
            # The variants of a call arrive together. All count before any is judged, or the
            # verdicts would depend on their order.
            for name, score in scored.items():
                _report(self._scheduler, name, rung, score)
            for name, score in scored.items():
                if _report(deepcopy(self._scheduler), "", rung, score) == TrialScheduler.STOP:
                    verdicts[name] = self._reason(rung, score)
        return verdicts

    def _episode_goal(self, run: Run) -> int:
        if run.name not in self._goals:
            self._goals[run.name] = run.config.run.episodes
        return self._goals[run.name]

    def _reason(self, rung: int, score: float) -> str:
        rivals = sum(one is not None for one in self._scores[rung].values())
        return (
            f"{PRUNED} at {rung}% of training its return of {format_return(score)} was not in the "
            f"best 1/{self._tuning.reduction} of {counted(rivals, 'variant')}."
        )


def _report(scheduler: ASHAScheduler, name: str, rung: int, score: float) -> str:
    # The scheduler needs nothing of a trial but its id, and nothing of Tune's controller.
    trial: Any = SimpleNamespace(trial_id=name)
    controller: Any = None
    scheduler.on_trial_add(controller, trial)
    return scheduler.on_trial_result(controller, trial, {"percent": rung, METRIC: score})
