import csv
import json
import os
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from qrltui.drawing.look import Look
from qrltui.envs.errors import InputError, TrainingError
from qrltui.sweeps.heat_map import heat_map, map_axes
from qrltui.sweeps.ranking import Ranker
from qrltui.sweeps.terminal import draw_heat_map


@pytest.fixture
def grid(make_sweep, pretend):
    """Deeper ends higher but starts later. One variant has failed, and one was stopped."""

    def outcome(layers, clip):
        state = {(3, 0.1): "failed", (3, 0.2): "stopped"}.get((layers, clip), "finished")
        curve = np.where(np.arange(400) >= 280 * (layers > 1), 100 * layers + 100 * clip, 0.0)
        return state, [curve - 1, curve + 1]

    return pretend(make_sweep("circuit.layers=1,2,3", "learner.clip=0.1,0.2"), outcome)


def numbers(report):
    return [(one["rank"], int(one["name"][2])) for one in json.loads(report)["variants"]]


def test_only_finished_variants_are_ranked(grid, sweep_command):
    report = sweep_command("s", "--report", "--json")
    assert numbers(report) == [(1, 4), (2, 3), (3, 2), (4, 1), (None, 6), (None, 5)]
    best, *_, stopped, failed = json.loads(report)["variants"]
    assert (best["final_return"], best["worst_return"]) == (220, 219)
    # Student's quantile for one degree of freedom is 12.706.
    assert best["final_return_interval"] == pytest.approx([207.294, 232.706], abs=1e-3)
    assert best["mean_return"] == pytest.approx(0.3 * 220)
    assert (stopped["state"], stopped["final_return"]) == ("stopped", 320)
    assert (failed["final_return"], failed["note"]) == (None, "It diverged.")


def test_collapsed_seeds_lose_a_tie(make_sweep, pretend):
    ends = {1: [500] * 6 + [9] * 2, 2: [500] * 8}
    sweep = make_sweep("circuit.layers=1,2", fixed={"run.seeds": 8})
    pretend(sweep, lambda layers: ("finished", [[end] for end in ends[layers]]))
    rows = Ranker(sweep).rank().rows
    assert [(row.rank, row.scores["worst_return"].value) for row in rows] == [(1, 500), (2, 9)]


def test_a_search_is_no_part_of_the_mean_return(make_sweep, pretend):
    search = {"circuit.backend": "qubit", "search.type": "weighted", "search.steps": 640}
    sweep = make_sweep("learner.clip=0.1", fixed=search)
    pretend(sweep, lambda _: ("finished", [[500] * 64 + [10, 30]] * 2))
    (row,) = Ranker(sweep).rank().rows
    assert row.scores["mean_return"].value == row.scores["final_return"].value == 20
    assert "640 steps are a search" in row.note


def test_other_measures_give_other_orders(grid, sweep_command):
    def ranked(measure, threshold=0.5):
        words = ["--rank-by", measure, "--optimum", 230, "--threshold", threshold]
        return numbers(sweep_command("s", "--report", "--json", *words))[:4]

    assert ranked("mean") == [(1, 2), (2, 1), (3, 4), (4, 3)]
    assert ranked("aulc", 0.9) == [(1, 2), (2, 1), (3, 4), (4, 3)]
    assert ranked("episodes") == ranked("steps") == [(1, 2), (2, 4), (3, 3), (4, 1)]


def test_the_text_shows_states_and_a_map_without_colour(grid, sweep_command):
    text = sweep_command("s", "--report", "--ascii")
    rows = [" ".join(line.split()) for line in text.splitlines()]
    assert "1 4 220.0 [207.3, 232.7] 219.0 66.0 [53.3, 78.7] finished 2 0.2" in rows
    assert "0.1 110.0 .. 210.0 ## failed" in rows and "0.2 120.0 .. 220.0 ## (320.0)" in rows
    assert "To go on: qrltui sweep s" in text and text.isascii()
    assert "4 finished, 1 failed, 1 stopped" in sweep_command("--list")


def test_files_are_written_but_never_replaced_unasked(grid, sweep_command):
    starts = {"png": b"\x89PNG", "svg": b"<?xml", "pdf": b"%PDF", "tex": b"\\begin", "csv": b"rank"}
    sweep_command("s", "--report", *(f"--output=out.{kind}" for kind in starts))
    assert all(Path(f"out.{kind}").read_bytes().startswith(one) for kind, one in starts.items())
    assert ">220.0<" in Path("out.svg").read_text() and ">failed<" in Path("out.svg").read_text()
    first = next(csv.DictReader(Path("out.csv").read_text().splitlines()))
    assert (first["circuit.layers"], first["final_return_low"][:5]) == ("2", "207.2")
    with pytest.raises(InputError, match="already exists"):
        sweep_command("s", "--report", "-o", "out.csv")


def test_a_map_over_one_axis_averages_the_others(grid):
    cells = heat_map(Ranker(grid).rank(), map_axes(grid.axes, ["clip"])).cells
    assert [cell.text for (cell,) in cells] == ["160.0*", "170.0*"]


def test_a_random_search_is_binned_and_wraps_to_the_width(make_sweep, pretend):
    sweep = make_sweep("learner.l2=log:1e-6:1e-2", "learner.clip=uniform:0.1:0.5", samples=32)
    pretend(sweep, lambda weight, _: ("finished", [[np.log10(weight)]] * 2))
    drawn = heat_map(Ranker(sweep).rank(), sweep.axes)
    assert drawn.across.labels == ["1e-06–1e-05", "1e-05–0.0001", "0.0001–0.001", "0.001–0.01"]
    placed = [(x, cell.value) for row in drawn.cells for x, cell in enumerate(row) if cell.text]
    assert len(placed) > 10 and all(x - 6 <= value <= x - 5 for x, value in placed)
    text = draw_heat_map(drawn, 44, Look()).plain
    assert max(map(len, text.splitlines())) <= 44 and "0.001–0.01" in text


def test_damaged_deleted_and_changed_variants_are_shown_as_such(grid, runs):
    first, second, third, *_ = grid.started
    first.episodes_path.write_text("seed\nnonsense\n")
    runs.delete(second)
    config = third.path / "config.toml"
    config.write_text(config.read_text().replace("steps = 1280", "steps = 9999"))
    rows = {row.variant.label[0]: row for row in Ranker(grid).rank().rows}
    assert (rows["1"].state, rows["2"].state) == ("damaged", "new")
    assert "run.steps = 9999, not 1280" in rows["3"].note
    assert [name[2] for name in grid.to_train()] == ["2", "6"]
    assert [name[2] for name in grid.to_train(retry=True)] == ["2", "5", "6"]


def test_a_sweep_fails_if_every_variant_does(make_sweep, pretend, sweep_command):
    pretend(make_sweep("circuit.layers=1,2"), lambda _: ("failed", [[1.0]] * 2))
    with pytest.raises(TrainingError, match=r"every variant of 's' failed\. It diverged"):
        sweep_command("s")


def test_a_pruned_variant_has_no_rank_and_is_not_resumed(grid, sweep_command):
    run, verdict = grid.started[5], "Pruned: at 10% of training it lagged."
    run.write_status(run.status.model_copy(update={"message": verdict}))
    pruned = json.loads(sweep_command("s", "--report", "--json"))["variants"][4]
    assert (pruned["state"], pruned["rank"], pruned["note"]) == ("pruned", None, verdict)
    text = sweep_command("s", "--report")
    assert "ASHA pruned 1 variant" in text and "To go on" not in text
    assert run.name not in grid.to_train(retry=True)


def test_damaged_variants_hide_no_others(grid, sweep_command, tmp_path):
    emptied, linked, *_, stopped = grid.started
    shutil.rmtree(emptied.path)
    emptied.path.mkdir()
    linked.path.symlink_to(linked.path.rename(tmp_path / "elsewhere"))
    stopped.checkpoint_path().write_bytes(b"cut")
    report = json.loads(sweep_command("s", "--report", "--json"))
    states = Counter(one["state"] for one in report["variants"])
    assert states == {"finished": 2, "damaged": 2, "failed": 1, "stopped": 1}
    reasons = []
    assert [*grid.to_train(retry=True, warn=reasons.append)] == [grid.started[3].name]
    assert len(reasons) == 1 and stopped.name in reasons[0]


def first_variant(**changes):
    return lambda record: record | {"variants": [record["variants"][0] | changes]}


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (first_variant(label="../x"), "label"),
        (first_variant(label="1/../../x"), "label"),
        (first_variant(label="1\x1b[2J"), "label"),
        (first_variant(label="1\n"), "label"),
        (first_variant(values={"circuit.layers": 77}), "not on the axes"),
        (first_variant(settings={}), "incomplete"),
        (first_variant(settings={"learner.clip": None}), "null"),
        (lambda record: record | {"variants": record["variants"] * 2}, "share a label"),
        (lambda record: record | {"variants": []}, "at least 1"),
        (lambda record: record | {"vary": {"env.kwargs.\x1b[2J": [1]}}, "not printable"),
        (lambda record: record | {"vary": {"no.such": [1]}}, "no such setting"),
        (lambda record: record | {"tuning": {"sampler": "optuna"}}, "Optuna"),
        (lambda record: record | {"search_seed": float("nan")}, "NaN"),
        (lambda record: record | {"format": 99}, "format 99"),
        (lambda record: [record], "damaged"),
    ],
)
def test_a_spoilt_record_is_refused_by_name(runs, make_sweep, sweep_command, spoil, reason):
    (sweep := make_sweep("circuit.layers=1,2")).make_jobs({})
    path = sweep.folder / "sweep.json"
    path.write_text(json.dumps(spoil(json.loads(path.read_text()))))
    with pytest.raises(InputError, match=rf"sweep\.json.*{reason}") as refusal:
        sweep_command("s")
    assert str(refusal.value).isprintable() and not list(runs)
    assert "damaged" in sweep_command("--list")


def test_a_huge_record_is_not_read(make_sweep, sweep_command):
    (sweep := make_sweep("circuit.layers=1,2")).make_jobs({})
    os.truncate(sweep.folder / "sweep.json", 2 * 10**8)
    with pytest.raises(InputError, match="larger than"):
        sweep_command("s", "--report")


def test_escape_codes_in_values_and_names_stay_text(runs, make_sweep, sweep_command):
    (sweep := make_sweep("circuit.layers=1")).make_jobs({})
    record, word = sweep.record.model_dump(), "[red]\x1b[2J"
    record["vary"], record["variants"][0]["values"] = {"env.id": [word]}, {"env.id": word}
    (sweep.folder / "sweep.json").write_text(json.dumps(record))
    shutil.copytree(sweep.folder, runs.folder / word)
    for text in (sweep_command("s", "--report"), sweep_command("--list")):
        assert "[red]" in text and "\x1b" not in text
