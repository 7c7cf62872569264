"""Cases in which a comparison could flatter a run."""

import numpy as np
import pytest
from scipy import stats

from qrltui.analysis import statistics
from qrltui.analysis.comparison import Recipe, compare
from qrltui.analysis.curves import load_curves
from qrltui.analysis.figures import figure_file
from qrltui.analysis.tables import Grid, as_data, as_text, latex_table
from qrltui.envs.errors import InputError
from qrltui.text import format_return

SEARCH = {"search.type": "weighted", "search.steps": 1000, "run.episodes": 5}


@pytest.fixture
def compared(runs):
    return lambda *names, **recipe: compare(load_curves(names, runs), Recipe(**recipe))


def test_a_search_costs_time_but_only_its_winner_scores(logged_run, compared):
    start = logged_run("probe", [[0]], SEARCH).config.search_total
    searched = start // 10
    logged_run("a", [[500] * searched + [0, 0, 460, 480, 490, 7]], SEARCH)
    result = compared("a", window=2)
    (seed,) = result.scores[0].seeds
    assert (seed.final_return, seed.episodes, result.threshold_index) == (485, 5, 2)
    assert seed.episodes_to_threshold == searched + 4
    assert seed.steps_to_threshold == 10 * (searched + 4)
    assert f"first {start:,} steps are a search" in as_text(result)
    with pytest.raises(InputError, match="no episode after its search"):
        compared("probe")


def test_a_run_that_is_all_search_says_so(logged_run, compared):
    logged_run("a", [[1, 2]], SEARCH | {"search.steps": 30_000, "run.steps": 30_000})
    assert "all search" in as_text(compared("a"))


def test_stuck_seeds_with_few_episodes_count(logged_run, compared):
    logged_run("half", [[490] * 150] * 4 + [[9] * 40] * 4)
    logged_run("all", [[480] * 150] * 8)
    result = compared("half", "all")
    assert as_data(result)["window"] == 40 and "The window is 40, not 100" in as_text(result)
    half = result.scores[0]
    assert (half.seeds_reached, len(half.seeds), half.worst_return) == (4, 8, 9)
    assert result.duels()[0].by_final_return.value == 0.5
    assert compared("all").recipe.window == 100
    with pytest.raises(InputError, match=r"seed 4 of 'half' has 40 episodes.*window of 50"):
        compared("half", "all", window=50)


def test_other_tasks_lengths_and_conditions_are_named(logged_run, compared):
    logged_run("a", [[1] * 20])
    logged_run("alike", [[1] * 19], {"env.normalize": False, "circuit.layers": 2})
    run = logged_run("b", [[1] * 200], {"env.max_steps": 200})
    notes = ["Resumed at step 64.", "From step 64 it trained on 10 shots."]
    run.write_status(run.status.model_copy(update={"notes": notes}))
    assert compared("a", "alike", window=2).notes == ["One seed gives no interval."]
    text = as_text(compared("a", "b", window=2))
    assert "env.max_steps is 500 in a and 200 in b" in text
    assert "200 steps in a, and 2,000 in b" in text
    assert f"b: {notes[1]}" in text and notes[0] not in text


@pytest.mark.parametrize("seeds", [2, 3, 5])
def test_few_seeds_get_students_interval_and_none_for_a_median(logged_run, compared, seeds):
    finals = np.arange(seeds) * 7.0 + 200
    logged_run("a", [[value] * 2 for value in finals])
    expected = stats.ttest_1samp(finals, 0).confidence_interval()
    (score,) = compared("a", window=1, threshold=1.0).scores
    assert score.final_return.interval == pytest.approx(expected)
    # Two equal points have an area of one, which is divided by two.
    assert score.aulc.interval == pytest.approx(np.array(expected) / 500 / 2)
    assert statistics.mean_band(finals[:, None])[:, 0] == pytest.approx(expected)
    assert score.episodes_to_threshold.interval is None


@pytest.mark.parametrize("sizes", [(3, 3), (5, 5), (4, 8), (8, 8)])
def test_a_probability_excludes_a_half_when_the_mann_whitney_test_does(sizes):
    generator = np.random.default_rng(0)
    for lead in np.linspace(-4, 4, 40):
        first, second = generator.normal(lead, 1, sizes[0]), generator.normal(0, 1, sizes[1])
        low, high = statistics.probability_of_beating(first, second).interval
        test = stats.mannwhitneyu(first, second, method="asymptotic")
        assert (low <= 0.5 <= high) == (test.pvalue > 0.05)


@pytest.mark.parametrize("seeds", [3, 8])
def test_a_high_probability_is_covered(seeds):
    first, second = np.random.default_rng(0).normal(size=(2, 500, seeds))
    first += np.sqrt(2) * stats.norm.ppf(0.9)
    estimates = map(statistics.probability_of_beating, first, second)
    assert 0.92 < np.mean([one.interval[0] <= 0.9 <= one.interval[1] for one in estimates]) < 0.99


def test_small_returns_stay_apart():
    shown = map(format_return, [1e-4, -3.14e-4, 0.05, 0, 3e-17])
    assert list(shown) == ["0.00010", "-0.00031", "0.050", "0.000", "0.000"]


def test_a_long_latex_table_is_split_and_keeps_every_row():
    text = latex_table([Grid(("No.",), [[(f"r{row}", "")] for row in range(70)])], ["About."])
    assert text.count(r"\begin{table}") == text.count("No.") == 3
    assert all(text.count(f"r{row} ") == 1 for row in range(70))


@pytest.mark.parametrize(("name", "is_missing"), [("naïve", False), ("量子", True)])
def test_a_figure_owns_up_to_missing_glyphs(name, is_missing):
    figures = []
    png = figure_file(figures.append, (2, 1), [name], "png")
    assert ("SVG" in figures[0].get_supxlabel()) == is_missing
    assert int.from_bytes(png[16:20]) == 600
