"""Bad inputs through the real command, each in its own process under a cap on memory and time.

    python benchmarks/bad_inputs.py [--engine jax] [--workers 2] [--only TEXT]

A case passes if it ends as `bad_input_cases` says it must, without a traceback, and every file
that was there before is unchanged. A refusal must also leave no new file behind.
"""

import argparse
import hashlib
import os
import runpy
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from threading import Timer
from typing import Any, NamedTuple

MEMORY_KB, CPU_SECONDS, WALL_SECONDS = 4_000_000, 60, 300
CAPPED = ["sh", "-c", f'ulimit -d {MEMORY_KB} && ulimit -t {CPU_SECONDS} && exec "$@"', "sh"]
TRAIN = "train --steps 1024 --seeds 2 --layers 1"
SWEEP = "sweep --vary learner.gamma=0.9,0.95 --steps 512 --backend classical --name grid"
# Larger files are sparse, and are known by their size and time.
_LARGEST_HASHED = 50_000_000


class Ending(NamedTuple):
    status: int
    output: str
    errors: str
    cpu_seconds: float


def run_command(line: str, folder: Path) -> Ending:
    own = {name: str(folder.parent / "home") for name in ("HOME", "XDG_CONFIG_HOME")}
    environment = os.environ | own | {"QRLTUI_RUNS": str(folder / "runs")}
    command = [*CAPPED, sys.executable, "-P", "-m", "qrltui", *shlex.split(line)]
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=errors,
        )
        deadline = Timer(WALL_SECONDS, process.kill)
        deadline.start()
        _, status, usage = os.wait4(process.pid, 0)
        deadline.cancel()
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        texts = (file.read().decode(errors="replace") for file in (output, errors))
        return Ending(process.returncode, *texts, usage.ru_utime + usage.ru_stime)


def fingerprints(folder: Path) -> dict[str, Any]:
    def of(path: Path) -> Any:
        facts = path.stat()
        if facts.st_size > _LARGEST_HASHED:
            return facts.st_size, facts.st_mtime_ns
        return hashlib.sha256(path.read_bytes()).hexdigest()

    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): of(path) for path in files}


def try_case(sound: Path, case: Any) -> tuple[str, float]:
    """What went wrong, if anything, and the processor time."""
    with tempfile.TemporaryDirectory(dir=sound.parent) as scratch:
        folder = Path(shutil.copytree(sound, Path(scratch) / "study"))
        case.prepare(folder)
        before = fingerprints(folder)
        ending = run_command(case.line, folder)
        after = fingerprints(folder)
    said = ending.errors + ending.output * (case.status == 0)
    if "Traceback" in ending.errors + ending.output:
        fault = "a traceback"
    elif changed := [name for name in before if after.get(name) != before[name]]:
        fault = f"{changed[0]} is changed or lost"
    elif ending.status != case.status:
        fault = f"exit status {ending.status}, not {case.status}"
    elif case.status and (left := after.keys() - before.keys()):
        fault = f"{min(left)} is left behind"
    elif case.said not in said:
        fault = f"no mention of {case.said!r}"
    else:
        return "", ending.cpu_seconds
    return f"{fault}: {said.strip()[-400:]!a}", ending.cpu_seconds


def make_sound_study(folder: Path, engine: str) -> None:
    """The runs `good` and `bad`, which a case may damage, and the sweep `grid`."""
    folder.mkdir()
    for line in (f"{TRAIN} --name good", SWEEP):
        if (ending := run_command(f"{line} --engine {engine}", folder)).status:
            sys.exit(ending.errors)
    shutil.copytree(folder / "runs" / "good", folder / "runs" / "bad")
    (folder / "notes.txt").write_text("Not to be replaced.\n")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", default="tensorflow", choices=("tensorflow", "jax"))
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--only", action="append", help="cases whose title holds this text")
    options = parser.parse_args()
    every = runpy.run_path(str(Path(__file__).with_name("bad_input_cases.py")))["CASES"]
    assert len({case.title for case in every}) == len(every), "two cases are alike"
    cases = [case for case in every if any(text in case.title for text in options.only or [""])]
    passed, seconds = Counter[str](), []
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(options.workers) as pool:
        make_sound_study(sound := Path(scratch) / "sound", options.engine)
        results = pool.map(partial(try_case, sound), cases)
        for case, (fault, cpu_seconds) in zip(cases, results, strict=True):
            passed[case.kind] += not fault
            seconds += [(cpu_seconds, case.title)] * (case.status == 2)
            if fault:
                print(f"FAILED {case.title!a}: {fault}", flush=True)
    for kind, count in Counter(case.kind for case in cases).items():
        print(f"{kind}: {passed[kind]} of {count}")
    print(f"In all {passed.total()} of {len(cases)} passed; {len(seconds)} are to be refused.")
    if seconds:
        print(
            f"Processor seconds of a refusal: median {statistics.median(s for s, _ in seconds):.2f}"
        )
        for slow, title in sorted(seconds)[-5:]:
            print(f"{slow:6.2f} {title!a}")
    return int(passed.total() < len(cases))


if __name__ == "__main__":
    sys.exit(main())
