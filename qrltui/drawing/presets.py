"""The order in which presets are listed."""

from ..sources import Preset, presets


def listed_presets() -> list[Preset]:
    """An agent comes before its control, and folders come last."""
    return sorted(presets().values(), key=lambda preset: ("/" in preset.name, preset.name))
