"""The driver's side of a run, when its folder lets it down."""

import errno
import shutil
from types import SimpleNamespace

import pytest

from qrltui import control, groups
from qrltui.cluster import mirror
from qrltui.cluster.ledger import Ledger
from qrltui.cluster.mirror import Change
from qrltui.envs.errors import InputError
from qrltui.plan import make_plan
from qrltui.store.runs import Runs

SAVE = [Change("checkpoints/latest.npz", b"weights")]


@pytest.fixture
def new_ledger(runs_dir):
    plan, jobs = make_plan({"env.id": "CartPole-v1"}), []

    def make():
        jobs.append(control.new_job(Runs(runs_dir), plan, "one"))
        return Ledger(jobs[-1], plan)

    yield make
    for job in jobs:
        job.lock.close()


def no_room(*_, **__):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_a_deleted_run_does_not_come_back(new_ledger):
    ledger = new_ledger()
    shutil.rmtree(ledger.run.path)
    with pytest.raises(InputError):
        ledger.take(SAVE)
    assert not ledger.run.path.exists()


def test_a_run_that_has_taken_the_name_is_left_alone(new_ledger, tmp_path):
    moved = new_ledger()
    moved.run.path.rename(tmp_path / "elsewhere")
    other = new_ledger().run
    before = mirror.whole_folder(other.path)
    moved.log("Lost.")
    for write in (lambda: moved.take(SAVE), lambda: moved.end("failed")):
        with pytest.raises(InputError, match="moved or deleted"):
            write()
    assert moved.has_ended and mirror.whole_folder(other.path) == before


def test_a_verdict_is_kept_when_the_log_has_no_room(new_ledger, monkeypatch):
    ledger = new_ledger()
    ledger.verdict = f"{groups.PRUNED} it lagged."
    monkeypatch.setattr("qrltui.store.job.open_plain", no_room)
    ledger.end("stopped")
    assert groups.member_state(ledger.run.status) == "pruned"


def test_a_full_disk_fails_the_run_by_name_and_spares_the_driver(new_ledger, monkeypatch):
    driver, ledger = pytest.importorskip("qrltui.cluster.driver"), new_ledger()
    with monkeypatch.context() as patch:
        patch.setattr(mirror, "replacing", no_room)
        patch.setattr("sys.stderr", SimpleNamespace(write=no_room))
        with driver._failing(ledger):
            ledger.take(SAVE)
    status = ledger.run.status
    assert status.state == "failed" and f"{ledger.run.path}: No space left" in status.message
