"""The Python interface on made-up runs, against the command line."""

import json
import threading
import time
from pathlib import Path

import pytest
from typer.testing import CliRunner

import qrltui
from qrltui.cli import app


def printed(line):
    done = CliRunner().invoke(app, [*line.split(), "--json"], catch_exceptions=False)
    return json.loads(done.stdout)


def test_compare_gives_what_the_command_prints_and_replaces_no_file_unasked(make_run):
    first = make_run("first")
    make_run("group/second", settings={"circuit.layers": 9})
    found = qrltui.compare(first, "group", "first:1", window=10, output=["a.csv", "a.tex"])
    assert found == printed("compare first group first:1 --window 10")
    assert len(found["runs"]) == 3
    assert "group/second" in Path("a.csv").read_text()
    with pytest.raises(qrltui.InputError, match="already exists"):
        qrltui.compare(first, output="a.tex")
    with pytest.raises(qrltui.InputError, match=r"compare\(\*runs\)"):
        qrltui.compare([first])


def test_runs_are_listed_renamed_and_deleted_in_their_own_folder(make_run, runs, monkeypatch):
    old, member = make_run("old"), make_run("group/a")
    assert qrltui.list_runs() == [old, member]
    assert qrltui.list_runs("group") == [member]
    monkeypatch.setenv("QRLTUI_RUNS", "elsewhere")
    renamed = qrltui.rename(member, "b")
    assert renamed.path == runs.folder / "b"
    qrltui.delete(old)
    assert list(runs) == [renamed]


def test_stop_returns_once_the_workers_have_let_go(make_run):
    idle, busy = make_run("group/idle"), make_run("group/busy")
    lock = busy.lock()

    def work():
        while not busy.stop_path.exists():
            time.sleep(0.01)
        time.sleep(0.1)
        lock.close()

    threading.Thread(target=work, daemon=True).start()
    with pytest.raises(qrltui.InputError, match="still training"):
        qrltui.delete(busy)
    assert qrltui.stop("group") == [busy]
    assert not busy.is_busy
    assert not idle.stop_path.exists()
    threading.Timer(0.1, idle.lock().close).start()
    assert qrltui.wait(idle) == [idle]
    assert not idle.is_busy


def test_plans_and_presets_are_those_of_the_commands(runs):
    assert qrltui.dry_run("maze-qubit", layers=2) == printed(
        "train maze-qubit --layers 2 --dry-run"
    )
    assert qrltui.list_presets() == {one["name"]: one["description"] for one in printed("presets")}
