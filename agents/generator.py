"""Quantum-Train: a circuit of n qubits generates the M ≤ 2ⁿ weights of a classical policy.

    u_i = tanh(0.1·2ⁿ⁻¹·p_i),  w_i = mapping(the bits of i as ±1, u_i)

p_i is the probability of basis state i. Both u and w lose their mean over the first M states.
"""

from keras import ops

from .blueprint import Blueprint, cuts
from .circuits.rounds import z_signs
from .core_pass import Context, Named, NetworkPass, Outcome
from .engine import Tensor, Tree
from .networks import run_network
from .simulators import Simulators


class GeneratedPass(NetworkPass):
    def __init__(self, blueprint: Blueprint, simulators: Simulators) -> None:
        assert blueprint.circuit
        super().__init__(blueprint.policy)
        self._mapping, self._wires = blueprint.mapping, blueprint.circuit.wires
        self._simulator, self._dtype = simulators.of_generator(blueprint.circuit), simulators.dtype
        self._bits = -z_signs(self._wires)[: blueprint.policy.num_parameters].T.astype(self._dtype)

    def prepare(self, named: Named) -> Named:
        """The policy's weights, by name."""
        seeds, count = named["circuit"].shape[0], self._bits.shape[1]
        prepared, nothing = (
            self._simulator.prepare(named["circuit"]),
            ops.zeros((seeds, 0, 1), self._dtype),
        )
        chances = self._simulator.probabilities(prepared, nothing)[:, None, :count, 0]
        squashed = _centred(ops.tanh(0.1 * 2 ** (self._wires - 1) * chances))
        bits = ops.broadcast_to(self._bits[None], (seeds, self._wires, count))
        flat = _centred(run_network(self._mapping, named, ops.concatenate([bits, squashed], 1)))
        shapes = self._network.weight_shapes
        pieces = zip(shapes.items(), ops.split(flat, cuts(shapes), axis=2), strict=True)
        return {name: ops.reshape(piece, (seeds, *shape)) for (name, shape), piece in pieces}

    def run(self, named: Named, prepared: Tree, latent: Tensor, context: Context) -> Outcome:
        return super().run(prepared, (), latent, context)


def _centred(values: Tensor) -> Tensor:
    return values - ops.mean(values, axis=2, keepdims=True)
