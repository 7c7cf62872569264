"""A comparison as text, JSON, CSV and LaTeX. Names are users' text, and stay text in each."""

import csv
import io
import json
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from itertools import permutations
from typing import Any

from rich.cells import cell_len, set_cell_size

from ..text import STAND_IN, counted, format_return, inert, one_line
from .comparison import Comparison, Score, duel
from .statistics import CONFIDENCE, ENOUGH_SEEDS, Estimate

MEASURES = ("aulc", "final_return", "episodes_to_threshold", "steps_to_threshold")
# With more runs than this, a table of every pair would bury the results.
_MOST_RUNS_PAIRED = 6
# LaTeX loses the rows of a table that run past the page.
_LATEX_ROWS = 30
# About as many characters fit across an article's page.
_LATEX_WIDTH = 76
# The headers, and the lines of the body.
_Tabular = tuple[Sequence[str], list[str]]
INTERVALS = (
    f"{CONFIDENCE:.0%} intervals over seeds: a bootstrap, or with fewer than {ENOUGH_SEEDS} seeds "
    "Student's t, which assumes normal scores"
)
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"[": "{[}", "]": "{]}", "*": "{*}"}
    | {'"': "''", "`": "{`}", STAND_IN: "?"}
)
_NUMBER = re.compile(r"[-+]?\d*\.?\d+(e[-+]?\d+)?")
# Spreadsheets take the wide forms too.
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


@dataclass(frozen=True)
class Grid:
    """A table for people. Each cell is a value and its interval, which may be empty."""

    headers: tuple[str, ...]
    rows: list[list[tuple[str, str]]]
    name_columns: int = 1


def score_grid(comparison: Comparison) -> Grid:
    rows = [
        [
            (score.name, ""),
            (f"{score.seeds_reached}/{len(score.seeds)}", ""),
            estimate_cell(score.aulc, "{:.3f}".format),
            estimate_cell(score.final_return, format_return),
            (format_return(score.worst_return), ""),
            estimate_cell(score.episodes_to_threshold, format_count),
            estimate_cell(score.steps_to_threshold, format_count),
        ]
        for score in comparison.scores
    ]
    return Grid(("Run", "Reached", "AULC", "Final IQM", "Worst", "Episodes", "Steps"), rows)


def duel_grid(comparison: Comparison) -> Grid:
    """Every pair of runs, or with many runs, the one that ends best against the others."""
    scores = comparison.scores
    if len(scores) <= _MOST_RUNS_PAIRED:
        duels = comparison.duels()
    else:
        best = max(scores, key=lambda score: score.final_return.value)
        duels = [duel(best, other) for other in scores if other is not best]
    rows = [
        [
            (one.first.name, ""),
            (one.second.name, ""),
            estimate_cell(one.by_aulc, "{:.2f}".format),
            estimate_cell(one.by_final_return, "{:.2f}".format),
        ]
        for one in duels
    ]
    return Grid(("Run", "beats", "Probability by AULC", "by final return"), rows, 2)


def method(comparison: Comparison) -> list[str]:
    """The sentences that say what the numbers are."""
    recipe, scale = comparison.recipe, comparison.scale
    span = (
        f"AULC runs to k = {comparison.threshold_index}, where the fastest mean curve reaches it."
    )
    if comparison.threshold_index is None:
        episodes = counted(comparison.points + recipe.window - 1, "episode")
        span = f"Threshold never reached by a mean curve: AULC covers the first {episodes}."
    return [
        f"Threshold: a {recipe.window}-episode mean of {comparison.level:.4g}, "
        f"{100 * recipe.threshold:g}% of the way from {scale.floor:.4g} to {scale.optimum:.4g}.",
        span,
        "Reached counts seeds; Episodes and Steps to it are medians over all of them.",
        "Worst is the lowest final return of any seed.",
        f"Brackets hold {INTERVALS}."
        f" Medians need {ENOUGH_SEEDS}."
        + " Probabilities have Newcombe's interval."
        * (len(comparison.scores) > 1),
    ]


def remarks(comparison: Comparison) -> list[str]:
    """All that a reader must know before quoting the numbers."""
    own = [f"{score.name}: {note}" for score in comparison.scores for note in _own_notes(score)]
    return [*comparison.notes, *own]


def figure_notes(*comparisons: Comparison) -> list[str]:
    """What stands under a figure, or else belongs in its caption."""
    notes = dict.fromkeys(note for comparison in comparisons for note in remarks(comparison))
    return [f"Means, with {INTERVALS}. A seed that ends early keeps its last value.", *notes]


def as_text(comparison: Comparison, width: int | None = None) -> str:
    tables = [text_table(grid, width) for grid in grids(comparison)]
    sentences = map(one_line, [*method(comparison), *remarks(comparison)])
    return "\n\n".join([*tables, "\n".join(sentences)]) + "\n"


def as_data(comparison: Comparison) -> dict[str, Any]:
    """What the JSON holds. A threshold that was never reached is None."""
    recipe = comparison.recipe
    return {
        "threshold_index": comparison.threshold_index,
        "threshold_reached": comparison.threshold_index is not None,
        "threshold": recipe.threshold,
        "threshold_return": comparison.level,
        "window": recipe.window,
        "floor": comparison.scale.floor,
        "optimum": comparison.scale.optimum,
        "top": recipe.top,
        "aulc_points": comparison.points,
        "confidence": CONFIDENCE,
        "runs": [_score_data(score) for score in comparison.scores],
        "probability_of_beating": [
            {"first": one.first.name, "second": one.second.name}
            | estimate_data("by_aulc", one.by_aulc)
            | estimate_data("by_final_return", one.by_final_return)
            for one in comparison.duels()
        ],
        "notes": remarks(comparison),
    }


def as_json(comparison: Comparison) -> str:
    return json.dumps(as_data(comparison), indent=2, allow_nan=False) + "\n"


def as_csv(comparison: Comparison) -> str:
    """One row for each run, which also says how it was measured."""
    data, scores = as_data(comparison), comparison.scores
    rows: list[dict[str, Any]] = []
    for score in scores:
        row: dict[str, Any] = {"name": not_a_formula(score.name), "seeds": len(score.seeds)}
        row["seeds_reached"] = score.seeds_reached
        for measure in MEASURES:
            row |= estimate_columns(measure, getattr(score, measure))
        row["worst_return"] = f"{score.worst_return:.10g}"
        row |= {key: data[key] for key in ("window", "threshold", "floor", "optimum", "top")}
        row["threshold_index"] = data["threshold_index"] if data["threshold_reached"] else "never"
        row["parameters"] = score.curves.parameters
        row["notes"] = " ".join([*comparison.notes, *_own_notes(score)])
        rows.append(row | {f"beats {other.name}": "" for other in scores if len(scores) > 1})
    for (row, first), (_, second) in permutations(zip(rows, scores, strict=True), 2):
        row[f"beats {second.name}"] = f"{duel(first, second).by_final_return.value:.4g}"
    return csv_text(rows)


def as_latex(comparison: Comparison, label: str = "comparison") -> str:
    (scores, *duels), sentences = grids(comparison), method(comparison)
    counts = [score.curves.parameters for score in comparison.scores]
    if any(counts):
        cells = [(f"{count:,}" if count else "-", "") for count in counts]
        rows = [[*row, cell] for row, cell in zip(scores.rows, cells, strict=True)]
        scores = Grid((*scores.headers, "Params"), rows)
        sentences.append("Params leaves out the critic and the output scale.")
    return latex_table([scores, *duels], [*sentences, *remarks(comparison)], label)


def latex_table(grids: list[Grid], sentences: list[str], label: str = "") -> str:
    """A table that needs no package, with `sentences` as its caption. A long one is split."""
    tabulars = [tabular for grid in grids for tabular in _latex_tabulars(grid)]
    if sum(len(body) for _, body in tabulars) <= _LATEX_ROWS:
        return _latex_float(tabulars, sentences, label)
    rest = (_latex_float([tabular], ["Continued."]) for tabular in tabulars[1:])
    return "".join([_latex_float(tabulars[:1], sentences, label), *rest])


def _latex_tabulars(grid: Grid) -> list[_Tabular]:
    """Laid out as text is, to fit a page's width, and in pieces that fit its height."""
    names, is_stacked = _fitting_layout(grid, _LATEX_WIDTH)
    headers, bodies = grid.headers[names:], []
    for row in grid.rows:
        title = rf"\multicolumn{{{len(headers)}}}{{l}}{{{_latex(_title(grid, row, names))}}} \\"
        bodies.append([title] * bool(names) + [*map(_latex_row, _texts(row[names:], is_stacked))])
    size = _LATEX_ROWS // max(map(len, bodies), default=1)
    return [
        (headers, [line for body in bodies[start : start + size] for line in body])
        for start in range(0, len(bodies), size)
    ]


def _latex_row(cells: Sequence[str]) -> str:
    return " & ".join(map(_latex, cells)) + r" \\"


def _latex_float(tabulars: list[_Tabular], sentences: list[str], label: str = "") -> str:
    lines = [r"\begin{table}", r"\centering\small\setlength{\tabcolsep}{4pt}"]
    for headers, body in tabulars:
        lines += [rf"\begin{{tabular}}{{{'l' * len(headers)}}}", r"\hline", _latex_row(headers)]
        lines += [r"\hline", *body, r"\hline", r"\end{tabular}\par\medskip"]
    lines.append(rf"\caption{{{_latex(' '.join(sentences))}}}")
    if label:
        lines.append(rf"\label{{tab:{re.sub('[^A-Za-z0-9]+', '-', label)}}}")
    return "\n".join([*lines, r"\end{table}"]) + "\n"


def _latex(text: str) -> str:
    # TeX would set a minus sign as a hyphen, and the two hyphens of a flag as one dash.
    escaped = re.sub(r"-(?=-)", "-{}", one_line(text).translate(_LATEX))
    return re.sub(r"(^|\s|\{\[\})-(?=\d)", r"\1$-$", escaped)


FORMATS: dict[str, Callable[[Comparison], str]] = {
    "text": as_text,
    "json": as_json,
    "csv": as_csv,
    "latex": as_latex,
}


def grids(comparison: Comparison) -> list[Grid]:
    return [grid for grid in (score_grid(comparison), duel_grid(comparison)) if grid.rows]


def _own_notes(score: Score) -> list[str]:
    return [note for note in (score.curves.warning, *score.curves.notes) if note]


def estimate_cell(
    estimate: Estimate | None, format_value: Callable[[float], str]
) -> tuple[str, str]:
    if estimate is None:
        return "-", ""
    if estimate.interval is None or math.isinf(estimate.interval[0]):
        return format_value(estimate.value), ""
    return format_value(estimate.value), f"[{', '.join(map(format_value, estimate.interval))}]"


def format_count(count: float) -> str:
    if math.isinf(count):
        return "never"
    return f"{count:.0f}" if count < 100_000 else f"{count / 1000:.0f}k"


def text_table(grid: Grid, width: int | None) -> str:
    return "\n".join(_lay_out(grid, *_fitting_layout(grid, width)))


def _fitting_layout(grid: Grid, width: int | None) -> tuple[int, bool]:
    """To fit `width`, intervals go under their values, and then names onto lines of their own."""
    for names in (0, grid.name_columns):
        for is_stacked in (False, True):
            if not width or max(map(cell_len, _lay_out(grid, names, is_stacked))) <= width:
                return names, is_stacked
    return grid.name_columns, True


def _texts(row: list[tuple[str, str]], is_stacked: bool) -> list[list[str]]:
    parts = zip(*row, strict=True) if is_stacked else [[" ".join(c).strip() for c in row]]
    return [[*map(one_line, part)] for part in parts if any(part)]


def _title(grid: Grid, row: list[tuple[str, str]], names: int) -> str:
    return one_line(" ".join(f"{grid.headers[i]} " * bool(i) + row[i][0] for i in range(names)))


def _lay_out(grid: Grid, names: int, is_stacked: bool) -> list[str]:
    """The first `names` columns of each row stand above the others."""
    header, bodies = grid.headers[names:], [_texts(row[names:], is_stacked) for row in grid.rows]
    columns = zip(header, *(cells for body in bodies for cells in body), strict=True)
    widths = [max(map(cell_len, column)) for column in columns]

    def line(cells: Sequence[str]) -> str:
        padded = (set_cell_size(cell, width) for cell, width in zip(cells, widths, strict=True))
        return ("  " * bool(names) + "  ".join(padded)).rstrip()

    lines = [line(header)]
    for row, body in zip(grid.rows, bodies, strict=True):
        if names:
            lines.append(_title(grid, row, names))
        lines += map(line, body)
    return lines


def _score_data(score: Score) -> dict[str, Any]:
    data: dict[str, Any] = {"name": score.name}
    for measure in MEASURES:
        data |= estimate_data(measure, getattr(score, measure))
    return data | {
        "worst_return": score.worst_return,
        "seeds_reached": score.seeds_reached,
        "parameters": score.curves.parameters,
        "seeds": [{k: _finite(v) for k, v in asdict(seed).items()} for seed in score.seeds],
        "warning": score.curves.warning,
        "notes": list(score.curves.notes),
    }


def estimate_data(name: str, estimate: Estimate | None) -> dict[str, Any]:
    interval = (
        [_finite(end) for end in estimate.interval] if estimate and estimate.interval else None
    )
    return {name: _finite(estimate.value) if estimate else None, f"{name}_interval": interval}


def estimate_columns(name: str, estimate: Estimate | None) -> dict[str, str]:
    """For a CSV row."""
    values = (estimate.value, *(estimate.interval or ())) if estimate else ()
    texts = ["never" if math.isinf(value) else f"{value:.10g}" for value in values]
    return dict(zip((name, f"{name}_low", f"{name}_high"), [*texts, "", "", ""], strict=False))


def csv_text(rows: list[dict[str, Any]]) -> str:
    """No cell and no header is a formula."""
    text, keys = io.StringIO(), list(rows[0])
    lines: list[list[Any]] = [keys, *([row.get(key) for key in keys] for row in rows)]
    csv.writer(text, lineterminator="\n").writerows(map(_csv_cell, line) for line in lines)
    return text.getvalue()


def _csv_cell(value: Any) -> Any:
    is_text = isinstance(value, str) and not _NUMBER.fullmatch(value)
    return not_a_formula(inert(value)) if is_text else value


def _finite(value: float | None) -> float | None:
    return value if value is not None and math.isfinite(value) else None


def not_a_formula(text: str) -> str:
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
