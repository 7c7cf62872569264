import numpy as np
import pytest
from rich.cells import cell_len

from qrltui.drawing.chart import Series, chart
from qrltui.drawing.look import Look, shortened


@pytest.mark.parametrize("name", ["night/6_learning_rate=0.03", "夜/学習率学習率学習率学習率=0.03"])
def test_a_long_name_keeps_both_ends(name):
    assert shortened(name, 40) == name
    assert shortened(name, 12).startswith(name[:2]) and shortened(name, 12).endswith("=0.03")
    assert all(cell_len(shortened(name, width)) <= width for width in range(1, 30))


@pytest.mark.parametrize("width", [30, 50, 76, 200])
@pytest.mark.parametrize("count", [2, 6, 40])
def test_a_legend_names_or_counts_every_run(width, count):
    x = np.arange(3.0)
    series = [Series(x, x, f"night/{n}_learning_rate=0.03_layers=1") for n in range(count)]
    text = chart(series, width, 9, Look()).plain
    hidden = count - text.count("━")
    assert hidden < count and (f"+{hidden} more" in text if hidden else "more" not in text)
