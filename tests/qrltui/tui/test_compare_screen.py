import json

from qrltui.analysis.comparison import Recipe, compare
from qrltui.analysis.curves import load_curves
from qrltui.analysis.tables import as_data


async def test_selected_runs_are_compared_changed_and_saved(open_app, make_run, runs, tmp_path):
    make_run("a [b]")
    make_run("slow", settings={"circuit.layers": 9})
    (tmp_path / "theirs.csv").write_text("return\n" + "5\n" * 150)
    async with open_app(size=(120, 40)) as ui:
        await ui.press("space", "space", "a")
        await ui.sees("a [b]", "Final IQM", "Probability by AULC", "2 runs")
        await ui.press("e", "enter", "ctrl+u")
        await ui.type("x")
        await ui.sees("Use a whole number")
        await ui.press("ctrl+u")
        await ui.type("999")
        await ui.sees("fewer than the window of 999")
        await ui.press("e", "enter", "ctrl+u")
        await ui.type("20")
        await ui.press("e", "end", "enter")
        await ui.type("1")
        await ui.sees("top 1 seeds only", "Top 1 of 2 seeds")
        await ui.press("i")
        await ui.type("theirs.csv")
        await ui.sees("3 runs")
        await ui.press("s", "ctrl+u")
        await ui.type("out.json")
        await ui.until((tmp_path / "out.json").exists)
        references = ui.screen.references
        await ui.press("a")
        await ui.sees("no step or length column")
        await ui.press("d", "end", "enter")
        await ui.sees("2 runs", "steps")
    expected = compare(load_curves(references, runs), Recipe(window=20, top=1))
    assert json.loads((tmp_path / "out.json").read_text()) == as_data(expected)


async def test_an_experiment_is_chosen_started_and_stopped(open_app, runs, monkeypatch):
    jobs = []
    monkeypatch.setattr("qrltui.control.detach", lambda *lane: jobs.extend(lane))
    async with open_app() as ui:
        await ui.press("P", "f", "home", "enter")
        await ui.sees("qrltui reproduce fig5 --quick", "maze-qumode-frozen")
        await ui.press("f", "down", "enter", "c")
        await ui.sees("qrltui reproduce fig6 --quick --corrected", "large-l3")
        await ui.press("t")
        await ui.sees("starting")
        await ui.press("s")
    assert sorted(job.run.name for job in jobs)[0] == "fig6-corrected-quick/large-l1"
    assert [job.run.stop_path.exists() for job in jobs] == [True] * 6
    for job in jobs:
        job.lock.close()


async def test_import_asks_for_a_folder_and_a_name(open_app, tmp_path):
    (tmp_path / "theirs").mkdir()
    async with open_app() as ui:
        await ui.press("I")
        await ui.type("theirs")
        await ui.sees("config.json is missing")
        (tmp_path / "theirs/config.json").write_text("{}")
        await ui.press("enter")
        await ui.sees("The run's name")
        await ui.press("enter")
        await ui.until(lambda: getattr(ui.screen, "exit_status", None) == 2, seconds=30)
        assert "lacks the entry" in " ".join(ui.screen.output)
