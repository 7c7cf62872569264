"""Stand-ins for what NFS and Lustre do."""

import errno
import fcntl
import shutil
import socket
import time

import psutil
import pytest

from qrltui import InputError, control
from qrltui.store.runs import Runs


def test_no_file_of_a_run_is_open_while_it_is_removed(copied, monkeypatch):
    run, remove, still_open = copied(), shutil.rmtree, []

    def watched(path):
        opened = psutil.Process().open_files()
        still_open.append([one.path for one in opened if one.path.startswith(str(path))])
        remove(path)

    monkeypatch.setattr(shutil, "rmtree", watched)
    Runs().delete(run)
    assert still_open == [[]]


def test_a_folder_without_locks_is_refused(copied, monkeypatch):
    def no_locks(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", no_locks)
    with pytest.raises(InputError, match=r"No locks available.*--runs-dir"):
        copied().lock()


def test_a_run_that_another_machine_writes_is_busy_though_its_lock_is_free(copied, monkeypatch):
    run = copied()
    control.resumed_job(run, {"run.steps": 10**6}).lock.close()
    assert run.status.state == "interrupted"
    monkeypatch.setattr(socket, "gethostname", lambda: "login")
    assert run.status.state == "starting"
    with pytest.raises(InputError, match="still training on"):
        run.lock()
    later = time.time() + 61
    monkeypatch.setattr(time, "time", lambda: later)
    assert run.status.state == "interrupted"
    run.lock().close()
