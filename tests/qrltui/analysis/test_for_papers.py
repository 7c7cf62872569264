"""Figures and tables that go into a paper as they are."""

import numpy as np
from typer.testing import CliRunner

import qrltui
from qrltui.analysis.comparison import Recipe, compare
from qrltui.analysis.curves import Curves, run_curves
from qrltui.analysis.lines import mean_lines
from qrltui.analysis.measures import SeedCurve
from qrltui.analysis.tables import Grid, as_data, as_latex, latex_table
from qrltui.cli import app

RISING = [range(0, 100, 2), range(1, 100, 2)]


def signs(*patterns):
    seeds = [SeedCurve(n, np.array(one * 10, float), None) for n, one in enumerate(patterns)]
    return Curves("file", tuple(seeds))


def test_a_band_is_not_cut_at_a_guessed_floor():
    result = compare([signs([-1, -1, -1, 1], [-1, 1, 1, 1])], Recipe(window=4))
    (line,) = mean_lines(result, "episodes")
    assert (result.scale.floor, line.band[0].min()) == (-0.5, -1)


def test_latex_keeps_minus_signs_and_flags():
    text = latex_table(
        [Grid(("Run", "x"), [[("a-1", ""), ("-1", "[-2, -0.5]")]])], ["See --floor."]
    )
    assert "a-1 & $-$1 {[}$-$2, $-$0.5{]}" in text and "See -{}-floor." in text


def test_a_wide_latex_table_puts_intervals_under_their_values():
    row = [("run", ""), *[("0.500", "[0.250, 0.750]")] * 4]
    text = latex_table([Grid(("Run", *"abcd"), [row] * 16)], [])
    assert text.count(r"run & 0.500 & 0.500") == 16 and text.count(r"\begin{table}") == 2


def test_latex_has_a_label_and_the_parameters_of_runs(logged_run, tmp_path):
    run, file = logged_run("run", RISING), signs([0, 1])
    result, count = compare([run_curves(run), file]), run.plan.blueprint.agent_parameters
    assert rf"& {count} \\" in as_latex(result) and r"\label{tab:comparison}" in as_latex(result)
    assert [one["parameters"] for one in as_data(result)["runs"]] == [count, None]
    assert "Params" not in as_latex(compare([file]))
    qrltui.compare(run, output=tmp_path / "my {%1.tex")
    assert r"\label{tab:my-1}" in (tmp_path / "my {%1.tex").read_text()


def test_notes_left_off_a_figure_are_given_for_the_caption(logged_run, tmp_path):
    run, note = logged_run("run", RISING), "The window is 50"
    noted, bare, printed = (tmp_path / f"{name}.svg" for name in "abc")
    assert "caption" not in qrltui.compare(run, output=noted)
    assert note in qrltui.compare(run, output=bare, notes=False)["caption"]
    result = CliRunner().invoke(app, ["compare", str(run.path), "--no-notes", "-o", str(printed)])
    assert note in " ".join(result.stderr.split())
    assert [note in path.read_text() for path in (noted, bare, printed)] == [True, False, False]
