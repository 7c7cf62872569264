"""A really full disk, a read-only one, and two commands on one run. It mounts a small tmpfs.

    sudo python benchmarks/disks.py [ENGINE]

Linux only. Fails with an AssertionError.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from kills import contents, is_same

from qrltui.processes import module_command
from qrltui.store.run import Run
from qrltui.store.runs import Runs

TRAIN = "train cartpole-classical --seeds 2 --device cpu --set env.max_steps=50"


def qrltui(folder: Path, words: str, status: int = 0, says: str = "") -> str:
    command = module_command("qrltui", *words.split(), "--runs-dir", str(folder))
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    is_expected = done.returncode == status and says in done.stdout + done.stderr
    assert is_expected and "Traceback" not in done.stderr, done.stdout + done.stderr
    print(f"  {words}: exit {status}. {done.stderr.strip()}")
    return done.stdout


def fill(disk: Path) -> None:
    with suppress(OSError), (disk / "filler").open("ab", buffering=0) as file:
        while True:
            file.write(bytes(4096))


def check(disk: Path, elsewhere: Path, engine: str) -> None:
    train, run = f"{TRAIN} --engine {engine}", Run(disk / "a", "a")
    print("While it trains:")
    qrltui(disk, f"{train} --name a --steps 10000000000 --detach")
    try:
        while run.is_busy and not run.has_checkpoint("previous"):
            time.sleep(0.1)
        for words in ("resume a", "rename a b", "delete a --yes"):
            qrltui(disk, words, 2, "still training")
        qrltui(disk, f"{train} --name a", 2, "already taken")
        shutil.copytree(run.path, elsewhere / "copy", ignore=shutil.ignore_patterns(".*"))
        print("The disk fills:")
        while run.is_busy:
            fill(disk)
    finally:
        if run.is_busy:
            (disk / "filler").unlink(missing_ok=True)
            qrltui(disk, "stop a")
    fill(disk)
    assert run.status.state == "failed", run.status
    qrltui(disk, "show a", 0, "No space left")
    for words in ("resume a", f"{train} --name b"):
        qrltui(disk, words, 2, "No space left")

    print("Read-only:")
    (disk / "filler").unlink()
    subprocess.run(["mount", "-o", "remount,ro", disk], check=True)
    assert json.loads(qrltui(disk, "list --json"))[0]["state"] == "failed"
    for words in ("show a", "compare a", "eval a --episodes 1", "replay a --recorded last"):
        qrltui(disk, words)
    for words in ("resume a", "rename a b", "delete a --yes", f"{train} --name b"):
        qrltui(disk, words, 2, "Read-only")

    print("With room again:")
    subprocess.run(["mount", "-o", "remount,rw", disk], check=True)
    steps = f"--steps {run.status.steps + 100_000}"
    qrltui(disk, f"resume a {steps}")
    qrltui(elsewhere, f"resume copy {steps}")
    qrltui(elsewhere, f"{train} --name unbroken {steps}")
    unbroken = contents(Runs(elsewhere).find("unbroken"))
    for resumed in map(contents, (run, Runs(elsewhere).find("copy"))):
        assert all(is_same(resumed[key], unbroken[key]) for key in unbroken)
    print("The run, and a copy taken while it trained, both end as the unbroken one does.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as mounted, tempfile.TemporaryDirectory() as other:
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", mounted], check=True)
        try:
            check(Path(mounted), Path(other), sys.argv[1] if sys.argv[1:] else "tensorflow")
        finally:
            subprocess.run(["umount", mounted], check=True)
