"""What a diagnosis finds. It is plain data, so it can pass from one process to another."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
from pydantic import BaseModel, computed_field

from ..agents.born import RULES
from ..agents.settings import TRUE_NORM

ANGLES = ("uniform", "initial", "trained")
FIGURES = ("partial_variance", "norm_variance")
# An eigenvalue below this counts as zero.
ZERO = 1e-8
# The histogram has this many bins above it.
DECADES = 11
# A variance below this is rounding.
LEAST_VARIANCE = 1e-13

Verdict = Literal["trainable", "doubtful", "flat", "blind"]
Slopes = dict[str, dict[str, float | None]]


class Gradients(BaseModel):
    """Over draws of the angles θ and of the input."""

    partial_variance: float
    """Var ∂f/∂θ_k, averaged over the angles k that reach f. f is a readout, or for a Born policy
    log π(a)."""
    steepest: float
    """The root mean square of ∂f/∂θ_k for the angle where it is largest."""
    norm_variance: float
    """Var ‖∇ log π(a)‖, with a drawn from π."""
    norm_mean_square: float
    """E ‖∇ log π(a)‖², which estimates the trace of the Fisher matrix."""


class Point(BaseModel):
    """One size of circuit."""

    wires: int
    layers: int | None
    """None for gates that do not come in layers."""
    angles: int
    draws: int
    gradients: dict[str, Gradients]
    """By the names in ANGLES; for Born policies, by rule."""
    actions: int | None = None
    """Of Born policies."""
    cutoff: int | None = None
    kept_norm: float | None = None
    """The lowest mean among the kinds of angles."""

    @property
    def is_true(self) -> bool:
        return self.kept_norm is None or self.kept_norm >= TRUE_NORM


class Spectrum(BaseModel):
    """Of the Fisher matrices of `draws` sets of angles, each averaged over `states` inputs."""

    draws: int
    states: int
    histogram: list[int]
    """Eigenvalues below ZERO, and then in each decade from there. The last has no upper end."""
    zero_share: float
    forced_zero_share: float
    """What the rank alone explains: each input adds at most |A| − 1 to it."""
    trace: float
    top: list[float]
    """The means of the |A| − 1 largest eigenvalues."""


class Reach(BaseModel):
    """What bears on the readouts at the circuit's own size."""

    dead_angles: dict[int, str]
    """The angles that had no gradient in any uniform draw, each with its gate."""
    latent: int
    unseen_latent: list[int]
    """The latent values that changed no readout in any uniform draw."""
    input_effect: dict[str, float]
    """By kind of angles: the root mean square change of the readouts between two inputs."""
    certainty: dict[str, float]
    """By kind of angles: the mean probability of the likeliest action, if actions are drawn."""


class Reading(BaseModel):
    verdict: Verdict
    summary: str
    reasons: list[str]
    remedies: list[str]


class Diagnosis(BaseModel):
    name: str
    examined: str
    is_photonic: bool
    seed: int
    notes: list[str] = []
    """What stands in for what, and what was left out."""
    reading: Reading | None = None
    own: Point | None = None
    reach: Reach | None = None
    fisher: dict[str, Spectrum] = {}
    widths: list[Point] = []
    depths: list[Point] = []
    born: list[Point] = []
    two_design: list[Point] = []
    floor: bool = False
    circuits: int = 0
    measured: int = 0
    """Of the `circuits`, so far."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def slopes(self) -> dict[str, Slopes]:
        """Of log₂ variance: by scan, then by kind of angles or by rule, then by figure."""
        return {
            "widths": fitted_slopes(self.widths, "wires", ANGLES[:2]),
            "depths": fitted_slopes(self.depths, "layers", ANGLES[:2]),
            "born": fitted_slopes(self.born, "wires", RULES),
            "two_design": fitted_slopes(self.two_design, "wires", RULES),
        }

    def __str__(self) -> str:
        from .terminal import report

        return report(self, 100).plain


def fitted_slopes(points: list[Point], size: str, kinds: Iterable[str]) -> Slopes:
    """−1 is a variance that halves with each wire or layer. It takes two points."""

    def slope(kind: str, figure: str) -> float | None:
        x, y = curve(points, size, kind, figure)
        return float(np.polyfit(x, np.log2(y), 1)[0]) if len(x) > 1 else None

    return {kind: {figure: slope(kind, figure) for figure in FIGURES} for kind in kinds}


def curve(points: list[Point], size: str, kind: str, figure: str) -> tuple[np.ndarray, np.ndarray]:
    """Sizes and variances, without those that rounding or a cutoff has made meaningless."""
    usable = [point for point in points if point.is_true and kind in point.gradients]
    pairs = [(getattr(one, size), getattr(one.gradients[kind], figure)) for one in usable]
    x, y = np.reshape([pair for pair in pairs if pair[1] > LEAST_VARIANCE], (-1, 2)).T
    return x, y
