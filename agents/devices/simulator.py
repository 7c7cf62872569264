"""A simulator whose circuits run elsewhere."""

from typing import Any

from ..circuits.circuit import Circuit
from ..settings import AgentSettings


def device_simulator(circuit: Circuit, settings: AgentSettings, dtype: str, cutoff: int) -> Any:
    raise NotImplementedError
