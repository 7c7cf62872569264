import numpy as np
import pytest

from qrltui.drawing.axes import Axis
from qrltui.drawing.bars import signed_bar, sparkline
from qrltui.drawing.chart import Series, chart
from qrltui.drawing.look import Look, to_ascii

NAN, INF = np.nan, np.inf
STEPS = np.linspace(0, 1000, 5)


def drawn(y, x=STEPS, size=(60, 12), **options):
    return to_ascii(
        chart([Series(np.array(x), np.array(y, float))], *size, Look(), **options).plain
    )


def marks(picture):
    return [
        (x, y) for y, row in enumerate(picture.split("\n")) for x, c in enumerate(row) if c == "*"
    ]


def test_a_line_runs_from_corner_to_corner_with_its_ticks():
    picture = drawn([0, 25, 50, 75, 100])
    rows = picture.split("\n")
    assert (len(rows), {len(row) for row in rows}) == (12, {60})
    assert {(4, 9), (59, 0)} <= set(marks(picture))
    assert {x for x, _ in marks(picture)} == set(range(4, 60))
    assert rows[0].startswith("100+") and rows[9].startswith("  0+") and rows[11].endswith("1k")


@pytest.mark.parametrize("y", [[NAN, NAN, 1, 2, 3], [NAN] * 5, [INF, -INF, 1, 2, 3]])
def test_missing_values_keep_the_step_range_and_are_mentioned(y):
    picture = drawn(y)
    ticks = picture.split("\n")[-1].split()
    assert (ticks[0], ticks[-1]) == ("0", "1k") and "values missing" in picture
    assert all(x >= 30 for x, _ in marks(picture))


def test_a_gap_is_not_bridged():
    assert not [x for x, _ in marks(drawn([1, 2, NAN, 2, 1])) if 22 < x < 42]


@pytest.mark.parametrize("value", [0, -200, 1e30, 1e-12])
def test_constant_and_single_values_sit_in_the_middle(value):
    assert {y for _, y in marks(drawn([value] * 5))} <= {4, 5}
    assert len(marks(drawn([value], x=[7]))) == 1


def test_no_values_give_a_placeholder():
    assert "No data yet" in drawn([], x=[])


def test_a_log_chart_is_the_same_twice_and_skips_what_it_cannot_show():
    series = [Series(STEPS, np.array([-1, 0, 0.01, 1, 100]))]
    first, second = (chart(series, 60, 12, Look(), log=True) for _ in range(2))
    assert first == second and "≤ 0 hidden" in first.plain
    assert [row[:4].strip() for row in first.plain.split("\n")][:10:9] == ["100", "0.01"]


@pytest.mark.parametrize("size", [(0, 0), (1, 1), (16, 4), (17, 5), (300, 2)])
def test_any_size_is_respected(size):
    rows = drawn([1e-300, 1e299, -1e299, 0, 1], size=size, x_label="episodes").split("\n")
    assert len(rows) <= max(size[1], 1) and max(map(len, rows)) <= max(size[0], len("Too small"))


def test_a_band_sets_the_range_and_is_drawn():
    ones = np.ones(5)
    rows = chart([Series(STEPS, ones, low=0 * ones, high=4 * ones)], 40, 10, Look()).plain.split(
        "\n"
    )
    assert rows[0].startswith("4┤····")


@pytest.mark.parametrize(
    ("low", "high", "most", "labels"),
    [
        (0.99991, 1, 5, "0.99992 0.99994 0.99996 0.99998 1"),
        (0, 11, 5, "0 2.5 5 7.5 10"),
        (0.00027, 30.4, 2, "0 30"),
    ],
)
def test_ticks_have_as_many_digits_as_they_need(low, high, most, labels):
    assert [label for _, label in Axis(low, high).ticks(most)] == labels.split()


def test_bars():
    assert sparkline([0, NAN, 5, 10], 8) == "▁ ▃▆"
    assert sparkline(range(100), 2) == "▁▆"
    assert signed_bar(-0.5, 9, "").plain == "──━━┼────"
