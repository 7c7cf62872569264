"""The settings of finite shots and of noise."""

from qrltui.envs.settings import Section, setting


class NoiseSettings(Section):
    shots: int = setting(
        0, "Measurements behind each readout; 0 is the exact mean.", ge=0, le=10**7
    )
