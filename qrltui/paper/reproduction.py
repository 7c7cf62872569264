"""One experiment in one form, as a group of ordinary runs. Nothing here loads an engine.

The runs are the only state, so the same request always goes on from where it stopped.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from .. import control, groups
from ..analysis.comparison import Comparison, compare
from ..analysis.export import write_file
from ..analysis.tables import as_text
from ..cluster.launch import Launched, launch
from ..cluster.options import Executor
from ..config import Choices
from ..duration import core_seconds
from ..envs.errors import InputError, did_you_mean
from ..machine import cores, total_memory
from ..plan import Plan, make_plan
from ..store.run import Run
from ..store.runs import Runs
from .experiments import EXPERIMENTS, Experiment, variant_choices


@dataclass(frozen=True)
class Variant:
    name: str
    """Of its run."""
    panel: str
    plan: Plan
    runs: Runs

    @property
    def run(self) -> Run | None:
        return groups.existing_run(self.runs, self.name)

    @property
    def state(self) -> str:
        return run.status.state if (run := self.run) else "new"

    @property
    def share_done(self) -> float:
        goal = self.plan.config.run.episodes
        return groups.share_done(run.status, goal) if (run := self.run) else 0.0

    @property
    def seconds_left(self) -> float:
        return core_seconds(self.plan) * (1 - self.share_done)


@dataclass(frozen=True)
class Reproduction:
    experiment: Experiment
    group: str
    variants: list[Variant]
    runs: Runs

    @property
    def started(self) -> list[Run]:
        return [run for variant in self.variants if (run := variant.run)]

    @property
    def unfinished(self) -> list[Variant]:
        return [variant for variant in self.variants if variant.state != "finished"]

    @property
    def workers(self) -> int:
        """How many variants train at a time."""
        largest = max(variant.plan.footprint().total_bytes for variant in self.variants)
        return max(1, min(cores(), len(self.unfinished), int(0.8 * total_memory() // largest)))

    @property
    def seconds_left(self) -> float:
        """A rough estimate, for a CPU."""
        return max(sum(one.seconds_left for one in lane) for lane in self._lanes(self.unfinished))

    def start(
        self,
        executor: Executor | None = None,
        detach: bool = True,
        warn: Callable[[str], object] = lambda reason: None,
    ) -> Launched | None:
        """Train in the background all that is neither finished nor training already.

        `warn` hears of the variants that cannot go on. Without `detach`, Ray's driver stops when
        this process ends.
        """
        idle, plans = [], {}
        for one in self.unfinished:
            run, wanted = one.run, one.plan.config.as_choices()
            if run and run.is_busy:
                continue
            plan = groups.resumable_plan(run, wanted) if run else one.plan
            if isinstance(plan, Plan):
                idle.append(one)
                plans[one.name] = plan
            else:
                warn(plan)
        if plans and executor and executor.is_ray:
            return launch(self.runs, plans, executor, detach)
        for lane in filter(None, self._lanes(idle)):
            control.detach(*groups.jobs_for(self.runs, {one.name: one.plan for one in lane}))
        return None

    def stop(self) -> None:
        groups.stop_all(self.started)

    def compare(self) -> dict[str, Comparison]:
        """Each panel's comparison, by the paper's recipe, of the variants that have finished."""
        panels: dict[str, list[Run]] = {}
        for variant in self.variants:
            if (run := variant.run) and run.status.state == "finished":
                panels.setdefault(variant.panel, []).append(run)
        return {panel: self._compare(runs) for panel, runs in panels.items()}

    def save_report(self, panels: dict[str, Comparison]) -> list[Path]:
        """Write the tables and the figure beside the runs, in place of earlier ones."""
        from ..analysis.figures import render_figure

        text = "\n".join(f"{panel}\n\n{as_text(result)}" for panel, result in panels.items())
        files = {"results.txt": text.encode(), "figure.png": render_figure(panels, "png")}
        for name, content in files.items():
            write_file(self.runs.folder / self.group / name, content)
        return [self.runs.folder / self.group / name for name in files]

    def _compare(self, runs: list[Run]) -> Comparison:
        return compare(
            [groups.member_curves(run, or_problem=True) for run in runs], self.experiment.recipe
        )

    def _lanes(self, variants: list[Variant]) -> list[list[Variant]]:
        """One list for each worker, longest first, so that the workers end at about one time."""
        lanes: list[list[Variant]] = [[] for _ in range(self.workers)]
        seconds = {variant.name: variant.seconds_left for variant in variants}
        for variant in sorted(variants, key=lambda variant: -seconds[variant.name]):
            min(lanes, key=lambda lane: sum(seconds[one.name] for one in lane)).append(variant)
        return lanes


def plan_reproduction(
    figure: str,
    runs: Runs,
    quick: bool = False,
    corrected: bool = False,
    only: Sequence[str] = (),
    overrides: Choices | None = None,
    group: str | None = None,
) -> Reproduction:
    """Check everything and change nothing. `only` keeps the panels whose name holds such a word."""
    if figure not in EXPERIMENTS:
        raise InputError(
            f"there is no experiment '{figure}'.{did_you_mean(figure, EXPERIMENTS)} "
            f"Use {', '.join(EXPERIMENTS)}."
        )
    experiment = EXPERIMENTS[figure]
    for word in only:
        if not any(word in panel for panel in experiment.panels):
            reason = f"no panel of {figure} has '{word}'. It has {', '.join(experiment.panels)}."
            raise InputError(reason, "only")
    group = figure + "-corrected" * corrected + "-quick" * quick if group is None else group
    variants = [
        Variant(
            f"{group}/{name}",
            panel,
            make_plan(variant_choices(figure, name, quick, corrected) | (overrides or {})),
            runs,
        )
        for panel, names in experiment.panels.items()
        if not only or any(word in panel for word in only)
        for name in names
    ]
    for variant in variants:
        _check(variant, experiment)
    return Reproduction(experiment, group, variants, runs)


def _check(variant: Variant, experiment: Experiment) -> None:
    episodes, window = variant.plan.config.run.episodes, experiment.recipe.window
    if 0 < episodes < window:
        reason = f"the comparison averages {window} episodes. Use that many or more."
        raise InputError(reason, "run.episodes")
    if not (run := variant.run):
        variant.runs.check_new_name(variant.name)
        return
    try:
        stored, wanted = run.config.as_choices(), variant.plan.config.as_choices()
    except InputError:
        # It shows as damaged, and the others go on.
        return
    if difference := groups.first_difference(stored, wanted):
        raise InputError(
            f"the run '{run.name}' exists with {difference}. "
            "Repeat its options, or choose another --name."
        )
