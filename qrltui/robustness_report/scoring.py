"""A checkpoint's returns at any levels of the noise that its plan has, with one compile."""

import numpy as np

from ..agents import engine
from ..agents.noise.settings import NoiseSettings
from ..playing import _WAVE, Playing, _outcomes


class Scoring(Playing):
    def returns(
        self, noise: NoiseSettings, episodes: int, sample: bool
    ) -> tuple[np.ndarray, float]:
        """(seeds, episodes), from the starts that `eval` has; and the lowest mean kept norm."""
        self._player.levels = noise.levels(self._player.model.dtype)
        stepping = self._plan.task.stepping
        width = min(episodes, _WAVE[stepping], self._rows if stepping != "table" else episodes)
        with engine.device_scope(self._device)[0]:
            play = self._player.episodes(self._agent, self._seeds, width, sample)
            waves = [_outcomes(play(wave)) for wave in range(-(-episodes // width))]
        returns, lengths, norms, _ = np.concatenate(waves, axis=2)[:, :, :episodes]
        return returns, float((norms.sum(axis=1) / lengths.sum(axis=1)).min())
