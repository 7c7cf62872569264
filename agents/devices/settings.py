"""The settings that say what runs the circuit."""

from qrltui.envs.settings import Section, setting

COMPILED, PIQUASSO, PENNYLANE = "compiled", "piquasso", "pennylane:"
_PENNYLANES_OWN = (f"{PENNYLANE}default.", f"{PENNYLANE}lightning.")


def is_plug_in(name: str) -> bool:
    """Whether a simulator.name stands for a device that may cost money."""
    return name.startswith(PENNYLANE) and not name.startswith(_PENNYLANES_OWN)


class SimulatorSettings(Section):
    name: str = setting(COMPILED, "What runs the circuit: compiled, pennylane:DEVICE or piquasso.")
    options: str = setting(
        "", "For a PennyLane device: KEY=VALUE words. $NAME reads an environment variable."
    )
    budget: int = setting(
        0,
        "The most circuits to execute on PennyLane or Piquasso. 0 is no limit, which a plug-in's "
        "device may not have.",
        ge=0,
        le=10**15,
    )
    batch: int = setting(256, "The most circuits sent to a device at once.", ge=1, le=10**5)

    @property
    def is_external(self) -> bool:
        return self.name != COMPILED

    @property
    def device(self) -> str:
        """PennyLane's name for it; empty for any other simulator."""
        return self.name.removeprefix(PENNYLANE) if self.name.startswith(PENNYLANE) else ""
