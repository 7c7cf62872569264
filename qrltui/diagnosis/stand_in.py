"""Any agent's circuit as that of a plain agent: one actor, no memory, and no search."""

from dataclasses import dataclass

from ..agents.blueprint import Blueprint
from ..agents.circuits.circuit import Circuit
from ..agents.circuits.gate_text import write_gate
from ..agents.search.structure import Structure
from ..envs.errors import InputError
from .variants import bare_agent

_PLAIN_POLICY = "π is that of a linear layer on the readouts, which only stands in for the policy."


@dataclass(frozen=True)
class StandIn:
    blueprint: Blueprint
    what: str
    """Which of the agent's circuits this is."""
    note: str = ""
    has_own_policy: bool = True

    @property
    def is_scalable(self) -> bool:
        return not self.blueprint.settings.circuit.gates and self.blueprint.actors == 1


def require_circuit(blueprint: Blueprint) -> Circuit:
    if blueprint.circuit is None:
        reason = "a classical agent has no circuit to diagnose. Use --backend qubit or qumode."
        raise InputError(reason, "circuit.backend")
    return blueprint.circuit


def stand_in(agent: Blueprint, winner: list[int] | None = None) -> StandIn:
    """`winner` is the layout that a search has found."""
    circuit, settings = require_circuit(agent), agent.settings
    linear = {"head": "linear", "output_scale": False}
    if settings.circuit.generates:
        plain = bare_agent(agent, ["RY"] * circuit.wires, linear | {"input_weights": False})
        note = (
            "Its readouts here are basis states' probabilities times 2ⁿ, as the mapping uses them."
        )
        return StandIn(plain, "The generator", f"{note} {_PLAIN_POLICY}", False)
    if not agent.policy_core:
        plain = agent if agent.actors > 1 else bare_agent(agent, agent.encodings)
        return StandIn(plain, "The critic's circuit")
    if agent.structure:
        return _candidate(agent, winner)
    if settings.memory.is_lstm:
        note = f"It is measured for one step, not through time. {_PLAIN_POLICY}"
        plain = bare_agent(agent, agent.encodings, linear)
        return StandIn(plain, "One of the memory cell's circuits", note, False)
    plain = bare_agent(agent, agent.encodings)
    if settings.has_memory:
        note = "A slow network sets its angles; small random ones stand in for the first of those."
        return StandIn(plain, "The fast weights' circuit", note)
    return StandIn(plain, "One actor's circuit" if agent.actors > 1 else "The policy's circuit")


def _candidate(agent: Blueprint, winner: list[int] | None) -> StandIn:
    # The readouts add their own changes of basis.
    unread = agent.settings.circuit.model_copy(update={"readouts": ""})
    structure = Structure(agent.settings.model_copy(update={"circuit": unread}))
    circuit = structure.example if winner is None else structure.space.compact(winner)
    plain = bare_agent(agent, agent.encodings, {"gates": "\n".join(map(write_gate, circuit.gates))})
    if winner is None:
        return StandIn(plain, "One candidate of the search", "The search may find any other.")
    return StandIn(plain, "The first seed's winner of the search")
