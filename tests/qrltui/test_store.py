import numpy as np
import pytest

from qrltui import InputError, control
from qrltui.plan import make_plan
from qrltui.store import queue
from qrltui.store.files import load_arrays, save_arrays
from qrltui.store.logs import LogReader, LogWriter
from qrltui.store.runs import Runs


def new_job(name):
    return control.new_job(Runs(), make_plan({}), name)


def test_a_run_without_its_worker_is_interrupted(runs_dir):
    job = new_job("a")
    assert job.run.status.state == "starting"
    for change in (Runs().delete, lambda run: Runs().rename(run, "b"), control.resumed_job):
        with pytest.raises(InputError, match="still training"):
            change(job.run)
    job.lock.close()
    assert job.run.status.state == "interrupted"


@pytest.mark.parametrize("name", ["[/]", "[4, 2]", "[b", "größe 1", "-x", "group/run"])
def test_any_name_inside_the_folder(runs_dir, name):
    new_job(name).lock.close()
    assert [run.name for run in Runs()] == [name]
    assert Runs().find(runs_dir / name) == Runs().find(name)
    Runs().delete(Runs().rename(Runs().find(name), "other"))
    assert [path.name for path in runs_dir.iterdir()] == [".qrltui"]


@pytest.mark.parametrize("file", ["status.json", "config.toml"])
def test_a_damaged_run_is_listed_as_such(runs_dir, file):
    for name in "ab":
        new_job(name).lock.close()
    (runs_dir / "a" / file).write_text("{oops")
    assert [run.status.state for run in Runs()] == ["damaged", "interrupted"]


def test_another_programs_folder_is_no_run(runs_dir):
    (runs_dir / "theirs").mkdir(parents=True)
    (runs_dir / "theirs" / "config.toml").touch()
    assert list(Runs()) == []


def test_a_save_that_is_cut_short_leaves_the_last_one(tmp_path):
    class Breaks:
        def __array__(self, *_, **__):
            raise KeyboardInterrupt

    path = tmp_path / "latest.npz"
    save_arrays(path, {"a": [1]})
    with pytest.raises(KeyboardInterrupt):
        save_arrays(path, {"a": [2], "b": Breaks()})
    assert load_arrays(path)["a"] == [1]


def test_pickled_arrays_are_never_loaded(tmp_path):
    np.savez(tmp_path / "a.npz", a=np.array([{}]))
    with pytest.raises(InputError, match="damaged"):
        load_arrays(tmp_path / "a.npz")


def test_a_reader_waits_for_whole_lines_and_follows_a_rewind(tmp_path):
    path, columns = tmp_path / "log.csv", ("step", "return")
    writer, reader = LogWriter(path, columns), LogReader(path, columns)
    writer.append({"step": np.array([1]), "return": np.array([0.5])})
    saved = writer.sync()
    with path.open("a") as file:
        file.write("2,7\n3,")
    assert reader.read_new()[1]["return"].tolist() == [0.5, 7]
    assert reader.read_new()[1]["return"].tolist() == []
    LogWriter(path, columns, saved).append({"step": np.array([2, 3]), "return": np.array([8.0, 9])})
    is_anew, rows = reader.read_new()
    assert is_anew and rows["return"].tolist() == [0.5, 8, 9]


def test_workers_wait_for_a_core_and_for_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(queue, "cores", lambda: 2)
    monkeypatch.setattr(queue, "total_memory", lambda: 100)
    tickets = [queue.Ticket(tmp_path, memory) for memory in (30, 30, 30, 60)]
    assert [ticket.waiting_for() for ticket in tickets] == [0, 0, 2, 3]
    tickets[0].close()
    tickets[1].close()
    assert [ticket.waiting_for() for ticket in tickets[2:]] == [0, 1]
