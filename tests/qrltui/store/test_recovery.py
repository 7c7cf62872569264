"""Going on after something went wrong. benchmarks/kills.py and disks.py do it for real."""

import codecs
import errno
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import qrltui
from qrltui import InputError, TrainingError, control
from qrltui.analysis.curves import run_curves
from qrltui.plan import make_plan
from qrltui.store.files import load_arrays, save_arrays, under
from qrltui.store.run import Run
from qrltui.store.runs import Runs
from qrltui.worker.jobs import work


@pytest.fixture
def run(copied, halves):
    """At step 320, with a previous checkpoint from before that."""
    run = copied(halves[0].path)
    assert load_arrays(run.checkpoint_path())["step"][0] == 320
    return run


def assert_same(run, unbroken):
    assert run.status.state == "finished"
    for read in (Run.episodes, Run.metrics):
        np.testing.assert_equal(read(run) | {"seconds": 0}, read(unbroken) | {"seconds": 0})
    saved = [load_arrays(one.checkpoint_path()) for one in (run, unbroken)]
    for group in ("weights", "training"):
        np.testing.assert_equal(under(group, saved[0]), under(group, saved[1]))


def ready(run):
    """Everything that a resume does before it trains."""
    control.resumed_job(run, {"run.steps": 640}).lock.close()
    return " ".join(run.status.notes)


def test_a_damaged_checkpoint_falls_back_and_says_so(run, halves, command, caplog):
    os.truncate(run.checkpoint_path(), 500)
    result = json.loads(command("eval", "run", "--episodes", 1, "--json"))
    assert result["checkpoint"] == "previous" and "latest checkpoint is dam" in result["warning"]
    assert "this is the previous one" in caplog.text
    os.truncate(run.checkpoint_path("best"), 500)
    assert qrltui.load(run, "best").checkpoint == "previous"
    # Nor does the rest of the folder matter, as a copy may drop it.
    shutil.rmtree(run.path / "recordings")
    (run.path / "status.json").write_bytes(bytes(100))
    qrltui.resume(run, steps=640)
    assert_same(run, halves[1])
    latest, best = run.status.notes
    assert "went on from the one before" in latest and "best checkpoint was damaged" in best
    assert (run.path / "checkpoints/latest.npz.damaged").stat().st_size == 500


def test_with_only_the_best_checkpoint_left_it_plays_but_does_not_resume(run, contents):
    for which in ("latest", "previous"):
        os.truncate(run.checkpoint_path(which), 500)
    before = contents(run.path)
    assert qrltui.load(run).checkpoint == "best"
    with pytest.raises(InputError, match=r"latest\.npz is damaged"):
        ready(run)
    assert contents(run.path) == before


def test_training_state_of_another_shape_fails_by_name(run):
    saved = load_arrays(run.checkpoint_path())
    save_arrays(run.checkpoint_path(), saved | {"training/envs/total": np.zeros((3, 99))})
    with pytest.raises(TrainingError, match="its training/envs/total cannot be"):
        qrltui.resume(run, steps=640)


def test_rows_that_a_log_has_lost_are_trained_again(run, halves):
    # The previous checkpoint is that of step 320, and the latest of a later one.
    qrltui.resume(run, steps=352)
    shutil.copy(halves[0].checkpoint_path(), run.checkpoint_path("previous"))
    os.truncate(run.episodes_path, run.episodes_path.stat().st_size - 40)
    assert "lacks" in run_curves(run).notes[0]
    qrltui.resume(run, steps=640)
    assert_same(run, halves[1])
    assert run.status.notes == [
        "A log ended before the latest checkpoint, so training went on from the one before, "
        "at step 320."
    ]


def test_rows_that_cannot_be_trained_again_are_counted(run):
    run.checkpoint_path("previous").unlink()
    lines = run.episodes_path.read_bytes().splitlines(keepends=True)
    run.episodes_path.write_bytes(damaged := b"".join([*lines[:5], b"oops\n", *lines[7:]]))
    assert ready(run) == "episodes.csv has lost 2 rows up to step 320."
    assert run.episodes_path.read_bytes() == b"".join(lines[:5] + lines[7:])
    assert (run.path / "episodes.csv.damaged").read_bytes() == damaged
    assert control.resumed_job(run, {}).lock.close() is None and len(run.status.notes) == 1
    assert "lacks 2 episodes" in " ".join(run_curves(run).notes)


def test_a_changed_digit_is_noticed(run):
    run.episodes_path.write_bytes(run.episodes_path.read_bytes().replace(b",12,12,", b",13,12,", 1))
    assert "episodes.csv had been altered" in ready(run)


@pytest.mark.parametrize("source", [None, "82aa34d/host-interrupted"])
@pytest.mark.parametrize(
    "change",
    [
        lambda text: codecs.BOM_UTF8 + text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b"\n", b"\n\n"),
        lambda text: text + bytes(5000) + b"0,1,2,3,4,5\n",
    ],
)
def test_a_log_that_was_saved_again_or_hit_by_a_power_cut_loses_nothing(
    copied, halves, source, change
):
    run = copied(source or halves[0].path)
    text = run.episodes_path.read_bytes()
    run.episodes_path.write_bytes(change(text))
    control.resumed_job(run, {"run.steps": 640, "run.engine": halves[0].status.engine}).lock.close()
    size = load_arrays(run.checkpoint_path())["journal/episodes"]
    kept = run.episodes_path.read_bytes()[:size]
    assert text.startswith(kept) and not run.status.notes
    assert kept.count(b"\n") == 1 + sum(seed.episodes for seed in run.status.seeds)


def test_a_copy_made_of_hard_links_leaves_the_original_alone(run, runs_dir, contents):
    shutil.copytree(run.path, runs_dir / "copy", copy_function=os.link)
    run.log_path.unlink()
    before = contents(run.path)
    assert qrltui.resume("copy", steps=352).status.steps == 352
    assert contents(run.path) == before


def when_running(act):
    """A watcher that acts once, after the first save."""
    waiting = [act]

    def watch(_, status):
        if status.state == "running" and waiting:
            waiting.pop()()

    return watch


def test_a_run_that_is_moved_while_it_trains_is_resumed_where_it_is(
    run, halves, runs_dir, contents
):
    def move():
        run.path.rename(runs_dir / "moved")
        shutil.copytree(halves[1].path, run.path)

    with pytest.raises(TrainingError, match="moved or deleted"):
        work([control.resumed_job(run, {"run.steps": 640})], when_running(move))
    assert sorted(contents(run.path).values()) == sorted(contents(halves[1].path).values())
    assert Runs().find("moved").status.state == "interrupted"
    assert_same(qrltui.resume("moved"), halves[1])


def test_a_full_disk_fails_one_run_which_resumes_once_there_is_room(run, halves, monkeypatch):
    really_open = Path.open

    def no_new_files(path, mode="r", *others, **keywords):
        if "x" in mode and run.path in path.parents:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return really_open(path, mode, *others, **keywords)

    shutil.copytree(run.path, run.path.with_name("other"))
    other = Runs().find("other")
    jobs = [control.resumed_job(one, {"run.steps": 640}) for one in (run, other)]
    with monkeypatch.context() as patch:
        work(jobs, when_running(lambda: patch.setattr(Path, "open", no_new_files)))
        assert run.status.state == "failed" and "No space left" in run.status.message
        with pytest.raises(InputError, match="No space left"):
            qrltui.resume(run)
    assert_same(other, halves[1])
    assert_same(qrltui.resume(run), halves[1])


def test_a_run_that_never_saved_needs_its_pretrained_file(runs_dir, tmp_path):
    path = shutil.copy(Path(__file__).with_name("released") / "82aa34d/autoencoder.npz", tmp_path)
    job = control.new_job(Runs(), make_plan({"autoencoder.pretrained": path}))
    job.lock.close()
    Path(path).unlink()
    with pytest.raises(InputError, match=r"autoencoder\.npz does not exist"):
        control.resumed_job(job.run)
