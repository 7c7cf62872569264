"""The measurements of one circuit at a time, on the engine."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ..agents.blueprint import Blueprint
from ..agents.born import RULES
from ..agents.core import Core
from ..agents.probe import Probe, Sample
from ..agents.settings import MOST_CUTOFF, TRUE_NORM
from ..envs.errors import InputError
from ..envs.task import Task
from .budget import default_draws, is_quick, rows_per_pass
from .fisher import spectrum
from .gradients import born_gradients, policy_gradients
from .options import Options
from .policy import policy_of
from .reach import find_reach
from .results import Point, Reach, Spectrum
from .samples import draw_samples, uniform_angles
from .subject import Subject
from .variants import core_of, two_design

_MOST_FISHER_DRAWS = 100
# A cutoff that keeps too little is raised by these, one after the other. Each costs a compile.
_RAISES = (2, 4)


class Meter:
    """Each circuit has random numbers of its own, so its figures do not depend on the others."""

    def __init__(self, subject: Subject, options: Options) -> None:
        self._subject, self._plan, self._options = subject, subject.plan, options
        self._plain = subject.stand_in.blueprint
        self._policy = policy_of(self._plain)[0]
        self._own: Probe | None = None

    def prepared(self, blueprint: Blueprint) -> Callable[[], tuple[Point, Point | None]]:
        """A measurement that any thread can make: of the agent's own policy, and of the Born
        policies if they belong in the scan of widths.
        """
        probe = self._probe(core_of(blueprint), blueprint.task, self._plan.config.circuit.cutoff)
        probe.trace()
        return partial(self._point, blueprint, probe)

    def _point(self, blueprint: Blueprint, probe: Probe) -> tuple[Point, Point | None]:
        core, chosen = core_of(blueprint), blueprint.settings.circuit
        circuit, is_own = core.circuit, blueprint is self._plain
        generator = self._generator(0, circuit.wires, chosen.layers)
        trained = self._subject.trained if is_own else None
        samples = draw_samples(blueprint, trained, self._draws(core), generator)
        probe, truncation = self._true_probe(probe, blueprint.task, samples, is_own)
        if is_own:
            self._own = probe
        point = Point(
            wires=circuit.wires,
            layers=None if chosen.gates else chosen.layers,
            angles=circuit.num_weights,
            draws=self._draws(core),
            gradients=policy_gradients(probe, samples, self._policy, generator),
            **truncation,
        )
        actions = self._options.actions or 2 ** max((core.outputs - 1).bit_length(), 1)
        is_scanned = chosen.layers == self._plan.config.circuit.layers
        if circuit.is_photonic or not is_scanned or actions > 2**circuit.wires:
            return point, None
        return point, self._born(point, probe, samples["uniform"], actions, generator)

    def inside(self, own: Point) -> tuple[Reach, dict[str, Spectrum]]:
        """Of the agent's own circuit, after it has been measured."""
        assert self._own
        blueprint, trained = self._plain, self._subject.trained
        generator, states = self._generator(1), self._options.states
        pairs = draw_samples(blueprint, trained, own.draws // 2, generator, 2)
        draws = min(self._options.draws or own.draws // 2, _MOST_FISHER_DRAWS)
        samples = draw_samples(blueprint, trained, draws, generator, states)
        return find_reach(self._own, pairs, self._policy, generator), {
            kind: spectrum(self._own, sample, self._policy, states)
            for kind, sample in samples.items()
        }

    def two_design_point(self, wires: int) -> Point:
        """With as many actions as qubits, rounded down to a power of two, unless they are given."""
        core, generator = two_design(wires), self._generator(2, wires)
        draws, circuit = self._draws(core), core.circuit
        angles = uniform_angles(circuit, draws, generator)
        sample = Sample({"circuit": angles}, np.zeros((draws, 1)))
        point = Point(
            wires=wires, layers=2 * wires, angles=circuit.num_weights, draws=draws, gradients={}
        )
        actions = self._options.actions or 2 ** (wires.bit_length() - 1)
        probe = self._probe(core, self._plan.task, 0)
        return self._born(point, probe, sample, actions, generator, first_angle=wires)

    def _born(
        self,
        point: Point,
        probe: Probe,
        sample: Sample,
        actions: int,
        generator: np.random.Generator,
        first_angle: int = 0,
    ) -> Point:
        given = (actions, generator, self._options.floor, first_angle)
        gradients = {rule: born_gradients(probe, sample, rule, *given) for rule in RULES}
        return point.model_copy(update={"gradients": gradients, "actions": actions})

    def _true_probe(
        self, probe: Probe, task: Task, samples: dict[str, Sample], is_own: bool
    ) -> tuple[Probe, dict[str, Any]]:
        """At a cutoff that keeps the norm, if one is in reach; with that cutoff and norm."""
        chosen = self._plan.config.circuit
        core, cutoff = probe.core, chosen.cutoff
        if not core.circuit.is_photonic:
            return probe, {}
        raises = [] if chosen.fixed_cutoff else list(_RAISES)
        while True:
            kept = min(probe.values(sample, "kept_norm").mean() for sample in samples.values())
            if kept >= TRUE_NORM or not raises or (higher := cutoff + raises.pop(0)) > MOST_CUTOFF:
                break
            if not (is_own or is_quick(core.circuit, higher)):
                break
            try:
                probe, cutoff = self._probe(core, task, higher), higher
            except InputError:
                break
        return probe, {"cutoff": cutoff, "kept_norm": kept}

    def _probe(self, core: Core, task: Task, cutoff: int) -> Probe:
        rows = rows_per_pass(self._plan, core.circuit, cutoff, self._draws(core))
        dtype = self._plan.config.run.precision
        return Probe(core, task, cutoff, dtype, rows, self._subject.device)

    def _draws(self, core: Core) -> int:
        return self._options.draws or default_draws(core.circuit, self._plan.config.circuit.cutoff)

    def _generator(self, *purpose: int) -> np.random.Generator:
        return np.random.default_rng([self._plan.config.run.seed, *purpose])
