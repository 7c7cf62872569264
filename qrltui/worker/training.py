"""The training loop: a compiled call, then log, save and obey a stop."""

import time
from contextlib import AbstractContextManager, closing, nullcontext
from importlib.metadata import version

import numpy as np

from ..agents import engine
from ..agents.blueprint import Blueprint
from ..agents.devices.settings import SimulatorSettings
from ..agents.engine import map_tree
from ..agents.host_trainer import HostTrainer
from ..agents.model import Model
from ..agents.noise.settings import NoiseSettings
from ..agents.parallel_trainer import ParallelTrainer
from ..agents.player import Player
from ..agents.search.trainer import INNER, Numbers, SearchTrainer
from ..agents.settings import TRUE_NORM
from ..agents.start import Start, cold_start
from ..agents.step import Report
from ..agents.trainer import Trainer
from ..envs.errors import InputError, TrainingError
from ..envs.steppers import Stepper, make_stepper
from ..machine import cores
from ..placement import Placement, place
from ..pretrained import pretrained_start
from ..store.archives import check_arrays
from ..store.files import Arrays
from ..store.recordings import RECORDED_SEEDS
from ..store.status import divergence_phrase
from .device import Device
from .group import Group, Regroup
from .journal import Journal
from .recorder import Recorder

# Each return to Python has a cost for every seed, so large ensembles come back less often.
_SECONDS_PER_CALL, _SECONDS_PER_SEED, _LONGEST_CALL = 0.4, 0.002, 2.0
_SECONDS_PER_STATUS = 0.2
_SECONDS_PER_SAVE = 2.0
# A short run still comes back this often, for its best checkpoint and its recordings.
_FEWEST_CALLS = 16
_MOST_STEPS_UNJUDGED = 250_000
_MILESTONES = 12


def train(group: Group) -> None:
    config = group.plan.config
    if config.run.engine != engine.NAME:
        raise InputError(f"this process has already loaded {engine.NAME}.", "run.engine")
    engine.allow_dtype(config.run.precision)
    has_gpu = config.run.device != "cpu" and bool(engine.gpus())
    placement = place(group.plan, config.run.seeds * len(group.live), has_gpu)
    scope, device = engine.device_scope(placement.device)
    for journal in group.live:
        journal.status.engine, journal.status.device = engine.NAME, device
        journal.status.device_reason = placement.reason
        journal.status.versions = {name: version(name) for name in ("qrltui", "keras", "gymnasium")}
        journal.status.versions[engine.NAME] = engine.version()
    with scope, closing(Session(group, placement)) as session:
        session.run()


class Session:
    """One attempt at training a group. Each run owns a stretch of the trainer's seed axis."""

    def __init__(self, group: Group, placement: Placement) -> None:
        self._on_gpu = placement.device == "gpu"
        self._group, self._plan, self._config = group, placement.plan, group.plan.config
        journals, count = group.live, self._config.run.seeds
        self._rows = {
            journal: slice(i * count, (i + 1) * count) for i, journal in enumerate(journals)
        }
        self._seeds = self._config.run.seeds * len(journals)
        self._stepper = make_stepper(self._config.env, self._plan.task, self._config.run.precision)
        self._update, self._cutoff = journals[0].saved_position() or (
            0,
            self._config.circuit.cutoff,
        )
        self._device = Device(group, self._plan) if self._config.simulator.is_external else None
        with self._rehearsal():
            self._trainer = self._make_trainer(journals, self._stepper)
        for journal in group.live:
            journal.attempt(journal.open)
        for journal in group.live:
            if journal.saved and not self._stepper:
                journal.note(
                    f"Resumed at step {journal.status.steps:,}. The episodes that were under way "
                    "started over, because a host environment cannot be saved."
                )
        milestones = max(_MILESTONES // len(journals), 2)
        self._recorders = {journal: Recorder(journal, milestones) for journal in group.live}

    def run(self) -> None:
        self._compile()
        self._fail_diverged()
        self._clock = time.monotonic()
        updates, next_status, next_save = 1, 0.0, self._clock + _SECONDS_PER_SAVE / 2
        seconds = min(max(_SECONDS_PER_SEED * self._seeds, _SECONDS_PER_CALL), _LONGEST_CALL)
        while self._group.live and not self._is_complete():
            began = time.monotonic()
            end = min((self._update // self._stretch + 1) * self._stretch, self._plan.total_updates)
            reports, leak = self._advance(min(updates, end - self._update))
            if made := len(reports.returns):
                affordable = made * seconds / (time.monotonic() - began)
                updates = int(min(max(affordable, 1), self._trainer.capacity))
                # A GPU starts its next call early, which pays only if calls are equally long.
                updates = _power_of_two(updates) if self._on_gpu else updates
                self._record(reports)
                self._fail_diverged()
            self._end(
                [journal for journal in self._group.live if self._group.wants_stop(journal)],
                "stopped",
            )
            if leak is not None and self._group.live:
                self._raise_cutoff(leak)
            # What a device has been paid for is saved at once.
            if (now := time.monotonic()) >= next_save or self._device:
                self._save(self._group.live)
                next_save = _next_time(now, _SECONDS_PER_SAVE)
            if (now := time.monotonic()) >= next_status:
                self._group.release_waiting()
                for journal in self._group.live:
                    journal.publish()
                next_status = _next_time(now, _SECONDS_PER_STATUS)
        self._end(self._group.live, "finished")

    def close(self) -> None:
        self._trainer.close()

    @property
    def _stretch(self) -> int:
        """Calls end at multiples of so many updates, and only there are weights judged for the
        best checkpoint. So which are best does not depend on the machine's speed.
        """
        most = _MOST_STEPS_UNJUDGED // self._config.steps_per_update
        most = min(most, self._plan.total_updates // _FEWEST_CALLS)
        # A goal of episodes may be reached at any time, so then stretches begin short, and double.
        return _power_of_two(min(most, self._update // 8) if self._config.run.episodes else most)

    def _advance(self, updates: int) -> tuple[Report, np.ndarray | None]:
        goal = self._config.run.episodes
        if self._device:
            return self._device.update(self._update, lambda: self._trainer.advance(1, goal))
        return self._trainer.advance(updates, goal)

    def _arrays(self) -> Arrays:
        if not self._device:
            return self._trainer.arrays()
        # Only Quantum-Train runs its circuit for these.
        make, generates = self._trainer.arrays, self._config.circuit.generates
        return (self._device.watched(make) if generates else make()) | self._device.arrays()

    def _rehearsal(self) -> AbstractContextManager[None]:
        return self._device.muted() if self._device else nullcontext()

    def _viewing_model(self) -> Model:
        """The monitor's views are not worth a device's time."""
        if not self._device:
            return self._trainer.model
        own = {"simulator": SimulatorSettings(), "noise": NoiseSettings()}
        blueprint = Blueprint(self._config.model_copy(update=own), self._plan.task)
        return Model(blueprint, self._config.run.precision, self._cutoff)

    def _make_trainer(
        self, journals: list[Journal], stepper: Stepper | None
    ) -> Trainer | SearchTrainer:
        blueprint, dtype = self._plan.blueprint, self._config.run.precision
        seeds = [seed for journal in journals for seed in journal.seeds.tolist()]
        each = [journal.plan.config.per_seed_numbers() for journal in journals]
        numbers = {
            key: np.repeat([own[key] for own in each], self._config.run.seeds).tolist()
            for key in each[0]
        }
        if journals[0].saved or self._config.autoencoder.mode == "joint":
            start = cold_start(blueprint, stepper, seeds, dtype)
        else:
            start = pretrained_start(self._plan, stepper, seeds, self._on_pretraining)
        on_host = ParallelTrainer if self._config.learner.parallel else HostTrainer

        def make(own: Blueprint, seeds: list[int], numbers: Numbers, start: Start) -> Trainer:
            return (Trainer if stepper else on_host)(own, stepper, seeds, numbers, start, dtype)

        trainer: Trainer | SearchTrainer
        if blueprint.structure:
            trainer = SearchTrainer(blueprint, make, seeds, numbers, start)
        else:
            trainer = make(blueprint, seeds, numbers, start)
        if journals[0].saved:
            with self._rehearsal():
                fresh = trainer.arrays()
            each_saved = [_saved_state(j, _own(fresh, self._rows[j])) for j in journals]
            trainer.restore(
                {key: np.concatenate([own[key] for own in each_saved]) for key in fresh}
            )
        return trainer

    def _on_pretraining(self, share: float) -> None:
        self._group.announce("starting", f"Pretraining the autoencoder: {share:.0%}.")

    def _compile(self) -> None:
        is_photonic = self._plan.blueprint.is_photonic
        self._group.announce("compiling", f"At cutoff {self._cutoff}." if is_photonic else "")
        rows = self._plan.footprint(self._cutoff, self._seeds).rows
        traced = self._seeds - self._config.run.seeds + RECORDED_SEEDS
        shares = 1 if self._device else cores()
        with self._rehearsal():
            self._trainer.build(self._cutoff, rows, shares, self._on_gpu, traced)
        self._player = Player(self._viewing_model(), self._stepper, rows)
        for journal in self._group.live:
            journal.status.cutoff = self._cutoff if is_photonic else None
        # On a device every update has been saved already, and saving may cost a circuit.
        if not (self._device and self._group.live[0].saved):
            self._save(self._group.live)
        self._group.announce("running")
        self._timed_updates, self._timer = 0, time.monotonic()

    def _is_complete(self) -> bool:
        is_short = (self._trainer.episodes < self._config.run.episodes) & (
            self._trainer.diverged < 0
        )
        has_episodes = self._config.run.episodes > 0 and not is_short.any()
        return self._update >= self._plan.total_updates or has_episodes

    def _record(self, reports: Report) -> None:
        now, made = time.monotonic(), len(reports.returns)
        seconds, self._clock = now - self._clock, now
        self._update, self._timed_updates = self._update + made, self._timed_updates + made
        rate = self._timed_updates / (now - self._timer)
        state = self._arrays()
        is_judged = self._update % self._stretch == 0 or self._is_complete()

        def record(journal: Journal, rows: slice) -> None:
            journal.diverged = state["diverged"][rows]
            metrics = {name: values[:, rows] for name, values in reports.metrics.items()}
            journal.record(
                reports.returns[:, :, rows], reports.lengths[:, :, rows], metrics, seconds
            )
            journal.keep_best(_own(state, rows), is_judged)
            trace = map_tree(lambda leaf: leaf[:, :, rows], reports.trace)
            self._recorders[journal].add(trace, self._player)
            journal.status.steps_per_second = (
                rate * self._config.steps_per_update * len(journal.seeds)
            )
            journal.foresee(state["training/episodes"][rows], rate)

        for journal in self._group.live:
            journal.attempt(record, journal, self._rows[journal])

    def _fail_diverged(self) -> None:
        """A run goes on for as long as one of its seeds does."""
        lost = [journal for journal in self._group.live if (journal.diverged >= 0).all()]
        self._save(lost)
        for journal in lost:
            journal.end(
                "failed",
                f"{divergence_phrase(journal.status.diverged)}: no seed is left, as their losses, "
                "weights or returns are no longer finite. Train again with lower learning rates or "
                "learner.reward_scale.",
            )

    def _raise_cutoff(self, norms: np.ndarray) -> None:
        steps, kept_norm = self._update * self._config.steps_per_update, float(np.nanmin(norms))
        fell = f"A seed kept {kept_norm:.4f} of its norm at step {steps:,}, cutoff {self._cutoff}"
        higher = self._plan.higher_cutoff(self._cutoff, kept_norm, self._seeds)
        if len(self._rows) > 1:
            self._part_from_leaking(norms < TRUE_NORM, higher)
        if higher is None:
            self._save(self._group.live)
            raise TrainingError(
                f"{fell}, and no higher cutoff fits in memory (run.memory_gb). Raise that limit, "
                "use less energy (circuit.input_scale, circuit.squeezing, circuit.norm_weight), "
                "or accept truncated results with circuit.fixed_cutoff=true."
            )
        self._cutoff = higher
        for journal in self._group.live:
            journal.note(f"{fell}; that rollout was played again at cutoff {higher}.")
        self._save(self._group.live)
        self._compile()

    def _part_from_leaking(self, leaks: np.ndarray, higher: int | None) -> None:
        """Runs in a call share its cutoff, but one that runs away must not drag the rest along."""
        live = self._group.live
        leaking = [journal for journal in live if leaks[self._rows[journal]].any()]
        others = [journal for journal in live if journal not in leaking]
        if leaking and higher and (higher <= 2 * self._config.circuit.cutoff or not others):
            return
        self._save(live)
        for journal in live:
            del journal.saved
        parts = [others, leaking] if others else [[journal] for journal in leaking]
        raise Regroup([part for part in parts if part])

    def _save(self, journals: list[Journal]) -> None:
        if not journals:
            return
        state = self._arrays()
        agent = self._trainer.agent

        def save(journal: Journal, rows: slice) -> None:
            journal.save(_own(state, rows), self._cutoff)
            self._recorders[journal].write(self._player, map_tree(lambda leaf: leaf[rows], agent))

        for journal in journals:
            journal.attempt(save, journal, self._rows[journal])

    def _end(self, journals: list[Journal], state: str) -> None:
        self._save(journals)
        for journal in journals:
            journal.end(state)


def _power_of_two(most: int) -> int:
    """The largest up to `most`, and at least 1."""
    return 1 << max(most.bit_length() - 1, 0)


def _next_time(began: float, pause: float) -> float:
    """When a chore is due again, so that it takes at most a twentieth of the time."""
    now = time.monotonic()
    return now + max(pause, 20 * (now - began))


def _saved_state(journal: Journal, fresh: Arrays) -> Arrays:
    """The checkpoint's counterpart to each array of a new trainer."""
    # The first checkpoints of format 1 have no diverged seeds, and no key for them.
    saved = {"diverged": fresh["diverged"]} | journal.saved
    # What a search holds within it changes shape when its winner begins to train.
    shapes = {
        key: (len(own), *[None] * (own.ndim - 1)) if key.startswith(INNER) else own.shape
        for key, own in fresh.items()
    }
    check_arrays(journal.run.checkpoint_path(), saved, shapes)
    return saved


def _own(state: Arrays, rows: slice) -> Arrays:
    return {key: value[rows] for key, value in state.items()}
