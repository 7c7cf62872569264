import math

import numpy as np
import pytest

from qrltui.analysis.comparison import Recipe, compare
from qrltui.analysis.curves import Curves, load_curves
from qrltui.analysis.lines import mean_lines
from qrltui.analysis.measures import SeedCurve
from qrltui.analysis.tables import as_data, as_text, grids, text_table
from qrltui.envs.errors import InputError

CARTPOLE, MAZE = {"floor": 0, "optimum": 200}, {"floor": -10, "optimum": 0.96}


def curves(name, *returns):
    seeds = [
        SeedCurve(i, np.array(r, float), np.arange(1, len(r) + 1) * 3)
        for i, r in enumerate(returns)
    ]
    return Curves(name, tuple(seeds))


@pytest.mark.parametrize(
    ("first", "second", "recipe", "k", "areas"),
    [
        (
            "fig5-cartpole-qubit-joint:01456",
            "fig5-cartpole-qubit-frozen:01256",
            CARTPOLE,
            2722,
            [0.282, 0.103],
        ),
        ("fig5-maze-qubit-joint:03457", "fig5-maze-qubit-frozen:12567", MAZE, 2347, [0.711, 0.142]),
        (
            "fig5-cartpole-qumode-joint:02346",
            "fig5-cartpole-qumode-frozen:02457",
            CARTPOLE,
            1033,
            [0.555, 0.143],
        ),
        (
            "fig5-maze-qumode-joint:03467",
            "fig5-maze-qumode-frozen:01267",
            MAZE,
            184,
            [0.493, 0.229],
        ),
        (
            "fig7-maze-qumode-l3:01357",
            "fig7-maze-cnn-731:23457",
            MAZE | {"threshold": 0.995},
            3376,
            [0.905, 0.302],
        ),
    ],
)
def test_the_published_curves_give_the_papers_figures(
    published, runs, first, second, recipe, k, areas
):
    picks = [one.split(":") for one in (first, second)]
    references = [f"{published}/curves/{name}.csv.gz:{','.join(seeds)}" for name, seeds in picks]
    result = compare(load_curves(references, runs), Recipe(**recipe))
    assert result.threshold_index == k
    assert [score.aulc.value for score in result.scores] == pytest.approx(areas, abs=0.002)


def test_aulc_matches_a_plain_loop():
    generator = np.random.default_rng(0)
    data = [generator.normal(np.linspace(-5, top, 60), 3, (3, 60)).tolist() for top in (16, 8)]

    def normalised(seeds):
        means = [sum(sum(seed[i : i + 5]) / 5 for seed in seeds) / 3 for i in range(56)]
        return [min(max(mean, 0), 10) / 10 for mean in means]

    lines = [normalised(seeds) for seeds in data]
    k = min(i for line in lines for i, value in enumerate(line) if value >= 0.9)
    areas = [sum((line[i] + line[i + 1]) / 2 for i in range(k - 1)) / k for line in lines]
    result = compare([curves("a", *data[0]), curves("b", *data[1])], Recipe(5, 0.9, 0, 10))
    assert result.threshold_index == k
    assert [score.aulc.value for score in result.scores] == pytest.approx(areas)


def test_seeds_that_never_get_there_count_in_the_median():
    quick, slow, flat = [0, 10, 10, 10, 10], [0, 0, 0, 10, 10], [0] * 5
    runs = [curves("two", quick, slow, flat), curves("one", quick, flat, flat)]
    two, one = compare(runs, Recipe(2, 0.9, 0, 10)).scores
    assert (two.seeds_reached, two.episodes_to_threshold.value) == (2, 5)
    assert two.steps_to_threshold.value == 15
    assert (one.seeds_reached, one.episodes_to_threshold.value) == (1, math.inf)


def test_a_threshold_never_reached_is_reported_as_that():
    result = compare([curves("flat", [5] * 21, [5] * 21)], Recipe(2, 0.9, 0, 10))
    data = as_data(result)
    assert data["threshold_index"] is None
    assert data["runs"][0]["episodes_to_threshold"] is None
    assert data["runs"][0]["aulc"] == pytest.approx(0.5 * 19 / 20)
    assert "never reached" in as_text(result)


def test_a_curve_that_starts_at_the_threshold_has_no_aulc():
    result = compare([curves("a", [0.96] * 9), curves("b", [0] * 9)], Recipe(7, 1.0, -10, 0.96))
    assert result.threshold_index == 0
    assert as_data(result)["runs"][0]["aulc"] is None
    assert "undefined" in as_text(result)


def test_a_seed_that_ends_early_is_held_not_dropped():
    result = compare([curves("a", [0, 0], [0, 0, 10, 10, 10])], Recipe(1, 0.9, 0, 10))
    assert result.threshold_index is None
    assert mean_lines(result)[0].mean[-1] == 5
    assert "a: Ended early" in as_text(result)


def test_every_seed_counts_unless_top_is_given_and_then_it_is_said():
    run = curves("a", [9, 1, 1], [0, 7, 7], [0, 4, 4])
    everyone, top = (compare([run], Recipe(2, 0.9, 0, 10, top)) for top in (None, 2))
    assert everyone.scores[0].final_return.value == 4
    assert "top" not in as_text(everyone).lower()
    assert [seed.seed for seed in top.scores[0].seeds] == [1, 2]
    assert "Top 2 of 3 seeds" in as_text(top)


def test_a_seed_with_no_episode_is_refused_by_name(logged_run, runs):
    logged_run("a", [[1, 2, 3], [1], []])
    with pytest.raises(InputError, match="seed 2 of 'a' has ended no episode"):
        compare(load_curves(["a"], runs))


def test_the_scale_follows_from_the_environment(logged_run, runs):
    logged_run("pole", [[1, 2]], {"env.max_steps": 200})
    logged_run("maze", [[1, 2]], {"env.id": "qrltui/Maze-v0"})
    pole, maze = (compare(load_curves([name], runs), Recipe(1)) for name in ("pole", "maze"))
    assert (pole.scale.floor, pole.scale.optimum) == (0, 200)
    assert (maze.scale.floor, maze.scale.optimum) == pytest.approx((-10, 0.94))
    assert "Assumed" not in as_text(maze)
    assert "different environments" in as_text(
        compare(load_curves(["pole", "maze"], runs), Recipe(1))
    )


def test_a_guessed_scale_is_said():
    text = as_text(compare([curves("a", [-6, -2, 3])], Recipe(2)))
    assert "Assumed an optimum of 3" in text and "Assumed a floor of -4" in text


def test_the_fixed_cutoff_mark_is_shown(logged_run, runs):
    run = logged_run("light", [[1, 2]], {"circuit.backend": "qumode", "circuit.fixed_cutoff": True})
    assert f"light: {run.status.warning}" in as_text(
        compare(load_curves(["light"], runs), Recipe(1))
    )


def test_references_name_groups_and_pick_seeds(logged_run, runs):
    for name in ("study/a", "study/b", "odd:1"):
        logged_run(name, [[0], [1], [2], [3]])
    loaded = load_curves(["study", "odd:1", "odd:1:0,2-3"], runs)
    assert [one.name for one in loaded] == ["study/a", "study/b", "odd:1", "odd:1:0,2-3"]
    assert [seed.returns[0] for seed in loaded[-1].seeds] == [0, 2, 3]
    with pytest.raises(InputError, match="no seed 9"):
        load_curves(["study/a:0,9"], runs)


@pytest.mark.parametrize(
    "bad",
    [{"window": 0}, {"threshold": 90}, {"top": 0}, {"floor": math.nan}, {"floor": 5, "optimum": 5}],
)
def test_a_bad_recipe_is_refused_by_name(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        compare([curves("a", [1, 2])], Recipe(**{"window": 1} | bad))


@pytest.mark.parametrize("width", [76, 100, 130])
def test_a_narrow_table_loses_nothing(width):
    returns = np.random.default_rng(0).normal(np.arange(3000) / 10, 40, (2, 6, 3000))
    result = compare([curves(letter * 30, *own) for letter, own in zip("ab", returns, strict=True)])
    for grid in grids(result):
        text = text_table(grid, width)
        assert max(map(len, text.splitlines())) <= width
        assert all(part in text for row in grid.rows for cell in row for part in cell)
