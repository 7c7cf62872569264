"""Which simulator runs an agent's circuits: a device, a noisy one, or an exact one."""

from dataclasses import dataclass, field

from .circuits.circuit import Circuit
from .circuits.fock import FockSimulator
from .circuits.ring import RingSimulator
from .circuits.simulators import Simulator, qubit_simulator
from .circuits.statevector import StateVectorSimulator
from .devices.simulator import DeviceSimulator
from .noise.homodyne import NoisyQumodes
from .noise.qubits import NoisyQubits
from .noise.settings import Levels
from .search.space import Space
from .search.switched import SwitchedSimulator
from .settings import AgentSettings


@dataclass(frozen=True)
class Simulators:
    settings: AgentSettings
    levels: Levels
    dtype: str
    cutoff: int
    on_gpu: bool
    _exact: dict[Circuit, Simulator] = field(default_factory=dict, init=False)
    """Their tables are slow to make, and policy and critic may run the same circuit."""

    def of_circuit(self, circuit: Circuit, readouts: int = 0) -> Simulator:
        """It gives at least the first `readouts`; by default all."""
        if self.settings.simulator.is_external:
            return DeviceSimulator(circuit, self.settings, self.dtype, self.cutoff)
        if self.settings.noise.given:
            noisy = circuit, readouts or circuit.num_readouts, self.settings.noise, self.levels
            if circuit.is_photonic:
                return NoisyQumodes(*noisy, self.dtype, self.cutoff, self.on_gpu)
            return NoisyQubits(*noisy, self.dtype)
        if circuit not in self._exact:
            self._exact[circuit] = (
                FockSimulator(circuit, self.cutoff, self.dtype, self.on_gpu)
                if circuit.is_photonic
                else StateVectorSimulator(circuit, self.dtype)
            )
        return self._exact[circuit]

    def of_generator(
        self, circuit: Circuit
    ) -> DeviceSimulator | RingSimulator | StateVectorSimulator:
        if self.settings.simulator.is_external:
            return DeviceSimulator(circuit, self.settings, self.dtype)
        return qubit_simulator(circuit, self.dtype)

    def of_space(self, space: Space) -> DeviceSimulator | SwitchedSimulator:
        """Its `prepare` also takes a layout for each set of weights."""
        if self.settings.simulator.is_external:
            return DeviceSimulator(space, self.settings, self.dtype)
        return SwitchedSimulator(space, self.dtype)
