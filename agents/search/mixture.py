"""The forward pass of an agent under search: its M layouts run as S·M seeds, and are added up.

Sampled layouts share their angles, and count alike. The candidates of a weighted sum each have
their own angles, and a trained factor.
"""

from keras import ops

from ..blueprint import Blueprint
from ..core_pass import Context, Named, Outcome, circuit_inputs, head_outputs
from ..engine import Tensor, Tree
from ..members import flattened, repeated
from ..simulators import Simulators
from .space import NO_LAYOUT
from .structure import LAYOUTS, PREFERENCES


class MixturePass:
    def __init__(self, blueprint: Blueprint, simulators: Simulators) -> None:
        structure, core = blueprint.structure, blueprint.policy_core
        assert structure and core
        self._core, self._task = core, blueprint.task
        self._simulator = simulators.of_space(structure.space)
        self._is_on_device = blueprint.settings.simulator.is_external
        self._count = 1 if blueprint.is_settled else structure.layouts
        self._is_weighted = structure.kind == "weighted"

    def prepare(self, named: Named) -> Tree:
        angles, count = named["circuit"], self._count
        angles = flattened(angles[:, :count]) if self._is_weighted else repeated(angles, count)
        layouts = ops.stop_gradient(flattened(named[LAYOUTS][:, :count]))
        if self._is_weighted and self._is_on_device:
            # After the search, all factors but the winner's are 0.
            is_idle = flattened(named[PREFERENCES][:, 0, :count, None]) == 0
            layouts = ops.where(is_idle, layouts * 0 + NO_LAYOUT, layouts)
        return self._simulator.prepare(angles, layouts)

    def run(self, named: Named, prepared: Tree, latent: Tensor, context: Context) -> Outcome:
        each = self._readouts(named, prepared, latent)
        if self._is_weighted:
            readouts = ops.sum(named[PREFERENCES][:, 0, : self._count, None, None] * each, axis=1)
        else:
            readouts = ops.mean(each, axis=1)
        outputs = head_outputs(self._core, named, readouts)
        return Outcome(outputs, readouts, ops.ones_like(outputs[:, :1]))

    def outputs_apart(self, named: Named, prepared: Tree, latent: Tensor) -> Tensor:
        """(S, outputs, M·B): each layout's own."""
        each = ops.swapaxes(self._readouts(named, prepared, latent), 1, 2)
        return head_outputs(self._core, named, ops.reshape(each, (*each.shape[:2], -1)))

    def _readouts(self, named: Named, prepared: Tree, latent: Tensor) -> Tensor:
        """(S, M, readouts, B)."""
        inputs = repeated(circuit_inputs(self._core, named, latent, self._task), self._count)
        readouts = self._simulator.run(prepared, inputs)[0][:, : self._core.readouts]
        return ops.reshape(readouts, (-1, self._count, *readouts.shape[1:]))
