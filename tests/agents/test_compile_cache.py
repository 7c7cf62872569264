import os
import subprocess
import sys
from importlib.metadata import version

import pytest

from qrltui.agents import compile_cache

ENGINE = os.environ.get("KERAS_BACKEND", "tensorflow")
VARIABLES = ("TF_XLA_FLAGS", "JAX_COMPILATION_CACHE_DIR")
PROGRAM = f"""
import sys
from qrltui.agents.startup import choose_engine
choose_engine("{ENGINE}")
import numpy as np
from qrltui.agents import engine
for factor in map(float, sys.argv[1:]):
    print(np.asarray(engine.compiled(lambda x: factor * x)(np.float32([2])))[0])
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    environment = {key: value for key, value in os.environ.items() if key not in VARIABLES}
    environment["QRLTUI_CACHE"] = str(tmp_path / "my 'cache'")
    environment["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0"
    monkeypatch.setattr(os, "environ", environment)
    return tmp_path / "my 'cache'" / f"{ENGINE}-{version(ENGINE)}"


def is_in_use():
    return any(name in os.environ for name in VARIABLES)


@pytest.mark.tensorflow
def test_a_second_process_reuses_only_what_is_the_same(folder):
    def run(*factors):
        command = [sys.executable, "-P", "-c", PROGRAM, *factors]
        printed = subprocess.check_output(command, env=os.environ, text=True).split()
        return printed, {path: path.stat().st_mtime_ns for path in folder.iterdir()}

    first, stored = run("3", "5")
    second, later = run("3", "7")
    assert (first, second) == (["6.0", "10.0"], ["6.0", "14.0"])
    assert stored.items() < later.items() and len(later) == len(stored) + 1


def test_old_entries_and_those_from_before_a_restart_are_dropped(folder, monkeypatch):
    monkeypatch.setattr(compile_cache, "MOST_BYTES", 25)
    monkeypatch.setattr(compile_cache.psutil, "boot_time", lambda: 1000)
    folder.parent.mkdir(0o700)
    folder.mkdir()
    for name, written, size in [("cut", 900, 0), ("a", 1100, 10), ("b", 1200, 10)]:
        (folder / name).write_bytes(bytes(size))
        os.utime(folder / name, (written, written))
    compile_cache.use_cache(ENGINE)
    assert sorted(path.name for path in folder.iterdir()) == ["a", "b"] and is_in_use()
    (folder / "c").write_bytes(bytes(10))
    compile_cache.use_cache(ENGINE)
    assert sorted(path.name for path in folder.iterdir()) == ["b", "c"]


def test_a_folder_that_others_can_write_is_not_used(folder):
    folder.parent.mkdir()
    folder.parent.chmod(0o777)
    compile_cache.use_cache(ENGINE)
    assert not is_in_use()


def test_it_can_be_switched_off(folder):
    os.environ["QRLTUI_CACHE"] = "off"
    compile_cache.use_cache(ENGINE)
    assert not is_in_use()
