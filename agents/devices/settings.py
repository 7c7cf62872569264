"""The settings that say what runs the circuit."""

from qrltui.envs.settings import Section, setting


class SimulatorSettings(Section):
    name: str = setting(
        "compiled", "What runs the circuit: compiled, pennylane:DEVICE or piquasso."
    )

    @property
    def is_external(self) -> bool:
        return self.name != "compiled"
