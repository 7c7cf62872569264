"""The settings of finite shots and of noise."""

from typing import Any, NamedTuple

import numpy as np

from qrltui.envs.settings import Section, setting

QUBIT_CHANNELS = ("depolarizing", "damping", "readout")
PHOTONIC_CHANNELS = ("photon_loss",)
# These act inside the circuit, and so take a density matrix.
MIXING = ("depolarizing", "damping", "photon_loss")


class Levels(NamedTuple):
    """The settings as arrays of no axes, which a compiled call can take as data."""

    shots: Any
    depolarizing: Any
    damping: Any
    readout: Any
    photon_loss: Any


class NoiseSettings(Section):
    shots: int = setting(
        0, "Measurements behind each readout; 0 is the exact mean.", ge=0, le=10**7
    )
    depolarizing: float = setting(
        0.0, "Qubits: each one's chance of X, Y or Z after each entangling layer.", ge=0, le=0.75
    )
    damping: float = setting(
        0.0, "Qubits: each one's chance to decay to 0 after each entangling layer.", ge=0, le=1
    )
    readout: float = setting(0.0, "Qubits: the chance that a bit is read wrongly.", ge=0, le=0.5)
    photon_loss: float = setting(
        0.0, "Qumodes: each photon's chance to be lost after each layer.", ge=0, le=1
    )

    @property
    def given(self) -> list[str]:
        """The names of those that are not 0."""
        return [name for name, value in self if value]

    @property
    def is_mixed(self) -> bool:
        return any(name in MIXING for name in self.given)

    def levels(self, dtype: str) -> Levels:
        return Levels(**{name: np.array(value, dtype) for name, value in self})
