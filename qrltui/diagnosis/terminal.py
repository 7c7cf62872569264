"""A diagnosis as charts, tables and sentences."""

from collections.abc import Sequence

import numpy as np
from rich.text import Text

from ..agents.born import RULES
from ..drawing.axes import short_number
from ..drawing.bars import bar
from ..drawing.chart import Series, chart
from ..drawing.look import Look, colour_of, wrapped
from ..envs.canvas import centred, side_by_side, stacked
from ..text import counted
from .results import ANGLES, DECADES, ZERO, Diagnosis, Point, curve

SCANS = {
    "widths": "Against width",
    "depths": "Against depth",
    "born": "Born policies",
    "two_design": "Born policies on the two-design",
}
FIGURE_TITLES = {"partial_variance": "Var of one partial", "norm_variance": "Var of the norm"}
_TERMS = (
    "A partial is the derivative of a readout, or of a Born policy's log π(a), in one angle. The "
    "norm is that of the gradient of log π(a) in all angles.",
    "A scan's slope is that of log₂ variance: −1 halves it with each wire or layer.",
)
_VERDICT_COLOURS = {"trainable": "green", "doubtful": "yellow", "flat": "red", "blind": "red"}
_CHART_HEIGHT, _MOST_DEAD, _MOST_TOP = 11, 24, 4


def progress(found: Diagnosis) -> str:
    return f"Measuring circuit {min(found.measured + 1, found.circuits)} of {found.circuits}"


def report(found: Diagnosis, width: int, look: Look | None = None) -> Text:
    """All of it, for printing."""
    look = look or Look(colour=False)
    blocks = [Text(found.name, "bold"), reading(found, width), Text(), own_table(found)]
    for scan in SCANS:
        if len(getattr(found, scan)) > 1:
            sizes = (width // 2 - 1, _CHART_HEIGHT)
            charts = [
                stacked(Text(title, "dim"), variance_chart(found, scan, figure, *sizes, look))
                for figure, title in FIGURE_TITLES.items()
            ]
            blocks += [
                Text(),
                _heading(found, scan),
                side_by_side(*charts),
                scan_table(found, scan),
            ]
        elif _is_shown(found, scan):
            blocks += [Text(), _heading(found, scan), scan_table(found, scan)]
    blocks += [Text(), Text("Fisher spectrum", "bold"), fisher(found, width)]
    return look.finish(stacked(*blocks, Text(), details(found, width)))


def reading(found: Diagnosis, width: int) -> Text:
    lines = [wrapped(Text(found.examined, "dim"), width)]
    if not (read := found.reading):
        return stacked(*lines)
    verdict = (f"{read.verdict.capitalize()}. ", f"bold {_VERDICT_COLOURS[read.verdict]}")
    lines.insert(0, wrapped(Text.assemble(verdict, (read.summary, "bold")), width))
    lines += [_item("→", Text(remedy, "cyan"), width) for remedy in read.remedies]
    return stacked(*lines, *(_item("•", Text(reason), width) for reason in read.reasons))


def variance_chart(
    found: Diagnosis, scan: str, figure: str, width: int, height: int, look: Look
) -> Text:
    """The legend has each curve's slope."""
    size, series = _size_of(scan), []
    for kind, slopes in found.slopes[scan].items():
        label = kind if slopes[figure] is None else f"{kind} {slopes[figure]:+.2f}"
        series.append(Series(*curve(getattr(found, scan), size, kind, figure), label))
    empty = "Nothing to draw"
    if found.measured < found.circuits:
        empty = "Not measured yet"
    elif scan == "born" and found.is_photonic:
        empty = "Born policies are for qubits"
    x_label = _size_label(found, scan)
    return chart(series, width, height, look, x_label=x_label, log=True, empty=empty)


def scan_table(found: Diagnosis, scan: str) -> Text:
    points: list[Point] = getattr(found, scan)
    is_born, size = scan in ("born", "two_design"), _size_of(scan)
    kinds = RULES if is_born else ANGLES[:2]
    columns = [(kind, figure) for figure in FIGURE_TITLES for kind in kinds]
    extra = "actions" if is_born else "kept norm" if found.is_photonic else "angles"
    rows = [[_size_label(found, scan), extra, "draws", *(kind for kind, _ in columns)]]
    for point in points:
        fact = f"{point.kept_norm:.3f}" if point.kept_norm else str(point.actions or point.angles)
        figures = [_number(getattr(point.gradients[kind], figure)) for kind, figure in columns]
        rows.append([str(getattr(point, size)), fact, str(point.draws), *figures])
    if len(points) > 1:
        slopes = [found.slopes[scan][kind][figure] for kind, figure in columns]
        rows.append(["slope", "", "", *("-" if one is None else f"{one:+.2f}" for one in slopes)])
    widths = [6, 11, 7, *[11] * len(columns)]
    over = " " * sum(widths[:3]) + "".join(title.rjust(22) for title in FIGURE_TITLES.values())
    return stacked(Text(over, "dim"), _table(rows, widths))


def own_table(found: Diagnosis) -> Text:
    if not (found.own and found.reach):
        return Text()
    own, effects = found.own, found.reach.input_effect
    rows = [["angles", *FIGURE_TITLES.values(), "steepest", "input effect"]]
    for kind, one in own.gradients.items():
        figures = one.partial_variance, one.norm_variance, one.steepest, effects[kind]
        rows.append([kind, *map(_number, figures)])
    norm = f", with a kept norm of {own.kept_norm:.4f} at cutoff {own.cutoff}" if own.cutoff else ""
    return stacked(Text(f"At its own size{norm}", "bold"), _table(rows, [7, 20, 17, 10, 14]))


def all_tables(found: Diagnosis) -> list[Text]:
    scans = [scan for scan in SCANS if _is_shown(found, scan)]
    tables = [stacked(_heading(found, scan), scan_table(found, scan)) for scan in scans]
    return [stacked(table, Text()) for table in (own_table(found), *tables)]


def fisher(found: Diagnosis, width: int, height: int = 0) -> Text:
    """For each kind of angles, a column of figures above a histogram of the eigenvalues."""
    if not found.fisher:
        return centred(Text("Not measured yet", "dim"), width, height)
    spectra = list(found.fisher.values())
    column = min((width - 12) // len(spectra), 26)
    rows = [["angles", *found.fisher], ["trace", *(_number(one.trace) for one in spectra)]]
    for rank in range(min(len(spectra[0].top), _MOST_TOP)):
        rows.append([f"top {rank + 1}", *(_number(one.top[rank]) for one in spectra)])
    rows.append(["zeros", *(f"{one.zero_share:.0%}" for one in spectra)])
    lines = [_table(rows, [12, *[column] * len(spectra)], left=True)]
    shares = np.array([one.histogram for one in spectra]) / sum(spectra[0].histogram)
    for index in range(np.flatnonzero(shares.any(axis=0))[-1], -1, -1):
        line = Text(_bin_label(index).ljust(12), "dim")
        for kind, share in enumerate(shares[:, index]):
            # A bin that is not empty shows.
            length = max(share / shares.max(), (share > 0) / max(column - 2, 1))
            line = Text.assemble(line, bar(length, column - 2, colour_of(kind)), "  ")
        lines.append(line)
    first = spectra[0]
    forced = f" The rank alone makes {first.forced_zero_share:.0%} zeros."
    basis = (
        f"Eigenvalues by decade, of {first.draws} draws with {counted(first.states, 'input')} each."
    )
    return stacked(
        *lines, wrapped(Text(basis + forced * bool(first.forced_zero_share), "dim"), width)
    )


def details(found: Diagnosis, width: int) -> Text:
    """The angles without a gradient, and the notes."""
    lines = []
    if found.reach and (dead := found.reach.dead_angles):
        by_gate: dict[str, list[str]] = {}
        for index, gate in list(dead.items())[:_MOST_DEAD]:
            by_gate.setdefault(gate or "no gate", []).append(f"w{index}")
        entries = [f"{', '.join(names)} of {gate}" for gate, names in by_gate.items()]
        more = f"; and {len(dead) - _MOST_DEAD:,} more" * (len(dead) > _MOST_DEAD)
        listed = wrapped(Text(f"{'; '.join(entries)}{more}."), width)
        lines += [Text("Angles with no gradient", "bold"), listed, Text()]
    notes = [*found.notes, *_TERMS]
    return stacked(*lines, Text("Notes", "bold"), *(_item("•", Text(n), width) for n in notes))


def _is_shown(found: Diagnosis, scan: str) -> bool:
    """A single width or depth is the circuit's own, which has its table."""
    return len(getattr(found, scan)) > (scan in ("widths", "depths"))


def _heading(found: Diagnosis, scan: str) -> Text:
    is_born = scan in ("born", "two_design")
    how = ", at uniform angles" + ", floored at 1/n²" * found.floor
    return Text(SCANS[scan] + how * is_born, "bold")


def _size_of(scan: str) -> str:
    return "layers" if scan == "depths" else "wires"


def _size_label(found: Diagnosis, scan: str) -> str:
    if scan == "depths":
        return "layers"
    return "modes" if found.is_photonic and scan == "widths" else "qubits"


def _bin_label(index: int) -> str:
    """Bins are named by their lower ends."""
    lower = f"1e{round(np.log10(ZERO)) + max(index - 1, 0)}"
    return f"< {lower}" if not index else f"≥ {lower}" if index == DECADES else f"  {lower}"


def _number(value: float) -> str:
    return f"{value:.1e}".replace("e-0", "e-") if 0 < value < 1e-3 else short_number(value)


def _item(mark: str, text: Text, width: int) -> Text:
    return side_by_side(Text(mark, "dim"), wrapped(text, width - 2), gap=1)


def _table(rows: Sequence[Sequence[str]], widths: Sequence[int], left: bool = False) -> Text:
    pad = str.ljust if left else str.rjust
    lines = ["".join(map(pad, row, widths)) for row in rows]
    return stacked(Text(lines[0], "dim"), *map(Text, lines[1:]))
