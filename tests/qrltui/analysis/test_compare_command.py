import csv
import io
import json
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

from qrltui.cli import app
from qrltui.envs.errors import InputError

ODD = r"=$\x^$ 5%_[b]&"


@pytest.fixture
def compare(logged_run, runs):
    logged_run(ODD, [range(start, 500, 10) for start in (0, 3, 6)])
    logged_run("_slow", [range(0, 100, 2), range(1, 100, 2)])

    def invoke(*options):
        words = ["compare", ODD, "_slow", "--window", "5", "--runs-dir", runs.folder, *options]
        return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).stdout

    return invoke


def test_json_follows_the_order_of_the_arguments(compare):
    data = json.loads(compare("--json"))
    assert [run["name"] for run in data["runs"]] == [ODD, "_slow"]
    # The mean curve is 23 + 10·index, and the threshold 450.
    assert data["threshold_index"] == 43
    assert data["runs"][0]["final_return"] == 473
    assert data["probability_of_beating"][0]["by_final_return"] == 1


def test_csv_holds_no_formula(compare):
    fast, slow = csv.DictReader(io.StringIO(compare("--format", "csv")))
    assert fast["name"] == f"'{ODD}"
    assert (fast["episodes_to_threshold"], slow["episodes_to_threshold"]) == ("48", "never")
    assert (fast["beats _slow"], slow[f"beats {ODD}"]) == ("1", "0")


def test_latex_escapes_names(compare):
    escaped = r"=\$\textbackslash{}x\textasciicircum{}\$ 5\%\_{[}b{]}\&} \\"
    assert escaped in compare("--format", "latex")


@pytest.mark.parametrize("form", ["text", "json", "csv", "latex"])
def test_every_format_owns_up_to_top(compare, form):
    assert "Top 2 of 3 seeds" in compare("--top", 2, "--format", form)


def test_the_terminal_chart_has_a_legend(compare):
    plain, drawn = compare(), compare("--chart")
    assert drawn.endswith(plain)
    assert ODD in drawn.removesuffix(plain) and "episodes" in drawn.removesuffix(plain)


def test_figures_keep_names_as_text(compare, tmp_path):
    compare("--axis", "steps", *(f"-o{tmp_path}/a.{kind}" for kind in ("png", "svg", "pdf")))
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")
    words = "".join(ElementTree.parse(tmp_path / "a.svg").getroot().itertext())
    assert f"{ODD} (3 seeds" in words and "_slow (2 seeds" in words and "Steps" in words


def test_a_file_is_replaced_only_when_forced(compare, tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("mine")
    with pytest.raises(InputError, match="already exists"):
        compare("-o", path)
    assert path.read_text() == "mine"
    compare("-o", path, "--force")
    assert path.read_text() == compare("--format", "csv")
