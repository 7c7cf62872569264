"""The diagnosis screen's tabs and panes, and what each pane means."""

from ..diagnosis.terminal import FIGURE_TITLES
from .board import Rows

TABS = ("Reading", "Gradients", "Fisher", "Born", "Figures")
_SCANS = {
    "widths": ("by width", "for this kind of circuit on more or fewer wires"),
    "depths": ("by depth", "for this kind of circuit with more or fewer layers"),
    "born": ("for Born", "for Born policies on this kind of circuit"),
    "two_design": ("on two-design", "for Born policies on the simplified two-design"),
}
_FIGURES = {
    "partial_variance": "The variance of one partial derivative of a readout, or of a Born "
    "policy's log π(a), averaged over the angles that reach it",
    "norm_variance": "The variance of the length of ∇ log π(a), with a drawn from the policy",
}
# Each chart's pane, and the scan and figure that it draws.
CHARTS = {f"{scan}-{figure}": (scan, figure) for scan in _SCANS for figure in _FIGURES}

# Each pane's title and meaning.
PANES = {
    "reading": (
        "Reading",
        "The verdict rests on the circuit's own size, at the angles that training starts from. "
        "Its limits are rules of thumb, and it says nothing of rewards, rates or the encoder.",
    ),
    "fisher": (
        "Fisher spectrum",
        "The eigenvalues of the policy's Fisher matrix in the circuit's angles, by decade. Each "
        "says how much one direction changes the policy, and a zero is a direction that does not. "
        "Top 1 is the mean of the largest.",
    ),
    "figures": ("Figures", "The numbers behind the charts, the idle angles, and what stands in."),
} | {
    name: (
        f"{FIGURE_TITLES[figure]} {_SCANS[scan][0]}",
        f"{_FIGURES[figure]}, {_SCANS[scan][1]}. The legend has the slope of log₂ variance: at −1 "
        "it halves with each step, which over widths is a barren plateau.",
    )
    for name, (scan, figure) in CHARTS.items()
}


def tab_rows(tab: str, is_large: bool, has_two_design: bool) -> Rows:
    def charts(*scans: str) -> Rows:
        return [(1, {f"{scan}-{figure}": 1 for figure in _FIGURES}) for scan in scans]

    if tab == "Reading" and is_large:
        summary = {f"{scan}-partial_variance": 1 for scan in ("widths", "depths", "born")}
        return [(1, {"reading": 3, "fisher": 2}), (1, summary)]
    return {
        "Reading": [(1, {"reading": 1})],
        "Gradients": charts("widths", "depths"),
        "Fisher": [(1, {"fisher": 1})],
        "Born": charts("born", *["two_design"] * has_two_design),
        "Figures": [(1, {"figures": 1})],
    }[tab]
