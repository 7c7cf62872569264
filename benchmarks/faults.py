"""Plant one-line faults in copies of the checkout, and see which test catches each.

    python benchmarks/faults.py [NAME...]

A fault is caught by a test that fails an assertion with it and passes without it; a crash does not
count. The tests run on JAX, one process at a time. Exits with status 1 if any fault survives.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

CHECKOUT = Path(__file__).resolve().parents[1]


class Fault(NamedTuple):
    name: str
    file: str
    old: str
    new: str
    tests: tuple[str, ...]
    """Under tests/, the cheapest first: files, or single tests of a slow file."""


FAULTS = (
    Fault(
        "advantages-cross-time-limits",
        "agents/learners/returns.py",
        "gae_lambda * ops.cast(~ended,",
        "gae_lambda * ops.cast(~terminated,",
        ("agents/test_ppo.py",),
    ),
    Fault(
        "ppo-penalises-entropy",
        "agents/learners/ppo.py",
        '-surrogate - numbers["learner.entropy"]',
        '-surrogate + numbers["learner.entropy"]',
        ("agents/test_ppo.py",),
    ),
    Fault(
        "autoencoder-loss-of-first-seed",
        "agents/learners/joint_loss.py",
        'rows["ae_loss"][:, 0]',
        'rows["ae_loss"][:1, 0]',
        ("agents/test_ppo.py",),
    ),
    Fault(
        "dqn-replays-empty-rows",
        "agents/learners/dqn.py",
        "ops.minimum(update + 1, rollouts)",
        "ops.minimum(update + 2, rollouts)",
        ("agents/test_replay_draws.py",),
    ),
    Fault(
        "double-dqn-values-by-online-weights",
        "agents/learners/dqn.py",
        "of_action(values, choice)",
        "of_action(judge, choice)",
        ("agents/test_learners.py::test_dqn_fits_the_bellman_target",),
    ),
    Fault(
        "gradient-norm-over-all-seeds",
        "agents/optimizers.py",
        "ops.sum(gradient * gradient, axis=1, keepdims=True)",
        "ops.sum(gradient * gradient, keepdims=True)",
        ("agents/test_optimizers.py",),
    ),
    Fault(
        "qubit-u3-phases-swapped",
        "agents/circuits/ring.py",
        "[0, 0, 1, 1], [0, 1, 0, 1]",
        "[0, 1, 0, 1], [0, 0, 1, 1]",
        ("agents/circuits/test_generator.py",),
    ),
    Fault(
        "photonic-moments-ignore-lost-norm",
        "agents/circuits/fock_readout.py",
        "(i == j) * norm",
        "(i == j) * 1.0",
        (
            "agents/noise/test_channels.py::test_qumodes_match_piquasso",
            "agents/noise/test_shots.py",
        ),
    ),
    Fault(
        "memory-crosses-episodes",
        "agents/recurrence.py",
        "follows * carried + (1 - follows) * stored",
        "carried",
        (
            "agents/test_parts.py::"
            "test_a_window_replays_a_rollout_and_its_gradient_goes_back_through_time",
        ),
    ),
    Fault(
        "acrobot-limit-of-other-link",
        "envs/physics/acrobot.py",
        "ops.clip(spin2, -9 * math.pi, 9 * math.pi)",
        "ops.clip(spin2, -4 * math.pi, 4 * math.pi)",
        ("envs/test_steppers.py",),
    ),
    Fault(
        "log-repair-drops-last-step",
        "qrltui/store/log_repair.py",
        "[place]) <= step",
        "[place]) < step",
        ("qrltui/store/test_recovery.py",),
    ),
    Fault(
        "fallback-prefers-best-to-previous",
        "qrltui/store/checkpoints.py",
        '"latest": ("previous", "best")',
        '"latest": ("best", "previous")',
        ("qrltui/store/test_recovery.py",),
    ),
    Fault(
        "steps-to-threshold-an-episode-early",
        "qrltui/analysis/measures.py",
        "seed.steps[int(episodes) - 1]",
        "seed.steps[int(episodes) - 2]",
        ("qrltui/analysis/test_comparison.py",),
    ),
)


class Copy:
    """The checkout's files in `folder`, and the Python that imports them."""

    def __init__(self, folder: Path, cache: Path) -> None:
        self.folder = folder
        # Children inherit PYTHONPATH, and it comes before an editable install.
        self._variables = os.environ | {
            "PYTHONPATH": str(folder),
            "KERAS_BACKEND": "jax",
            "QRLTUI_TEST_CACHE": str(cache),
        }
        listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
        for name in subprocess.check_output(listing, cwd=CHECKOUT, text=True).split("\0")[:-1]:
            if os.path.lexists(CHECKOUT / name):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(CHECKOUT / name, folder / name, follow_symlinks=False)

    def plant(self, fault: Fault) -> None:
        path = self.folder / fault.file
        text = path.read_text()
        if (count := text.count(fault.old)) != 1:
            sys.exit(f"{fault.name}: '{fault.old}' stands {count} times in {fault.file}, not once.")
        path.write_text(text.replace(fault.old, fault.new))
        self._check_imported(path)

    def outcomes(self, tests: list[str], *options: str) -> dict[str, str]:
        """Of each test that ran: "passed", "skipped", "asserted" or "crashed"."""
        report = self.folder / "report.xml"
        report.unlink(missing_ok=True)
        # Only this family of reports names each test's file.
        reporting = f"--junitxml={report}", "--override-ini=junit_family=xunit1"
        done = self._python("-m", "pytest", *reporting, *options, *tests, cwd=self.folder)
        if done.returncode not in (0, 1) or not report.exists():
            sys.exit(f"pytest could not run {' '.join(tests)}:\n{done.stdout}{done.stderr}")
        cases = ElementTree.parse(report).iter("testcase")
        return {f"{case.get('file')}::{case.get('name')}": outcome(case) for case in cases}

    def _check_imported(self, path: Path) -> None:
        """As a worker would import it: with -P, from another folder."""
        parts = path.relative_to(self.folder).with_suffix("").parts
        module = "qrltui." + ".".join(parts).removeprefix("qrltui.")
        code = f"from importlib.util import find_spec; print(find_spec('{module}').origin)"
        done = self._python("-c", code, cwd=self.folder.parent)
        if Path(done.stdout.strip()).resolve() != path:
            sys.exit(f"{module} is not imported from the copy: {done.stdout}{done.stderr}")

    def _python(self, *words: str, cwd: Path) -> subprocess.CompletedProcess[str]:
        command = [sys.executable, "-P", *words]
        return subprocess.run(command, cwd=cwd, env=self._variables, capture_output=True, text=True)


def outcome(case: ElementTree.Element) -> str:
    if (failure := case.find("failure")) is not None:
        starts = ("assert ", "AssertionError", "Failed: DID NOT")
        return "asserted" if failure.get("message", "").startswith(starts) else "crashed"
    if case.find("error") is not None:
        return "crashed"
    return "passed" if case.find("skipped") is None else "skipped"


@contextmanager
def fresh_copy(scratch: Path) -> Iterator[Copy]:
    """One for each fault, so that none meets another's bytecode. Compiled steps are shared."""
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        yield Copy(Path(folder), scratch / "compiled")


def first_objection(fault: Fault, scratch: Path) -> str | None:
    """The first test that fails an assertion once `fault` is planted."""
    with fresh_copy(scratch) as copy:
        copy.plant(fault)
        for tests in fault.tests:
            for test, result in copy.outcomes([f"tests/{tests}"], "-x").items():
                if result == "asserted":
                    return test
                if result == "crashed":
                    print(f"{fault.name}: {test} crashed, which does not count", flush=True)
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help="faults to plant; by default all")
    known = {fault.name: fault for fault in FAULTS}
    names = parser.parse_args().names or list(known)
    if unknown := [name for name in names if name not in known]:
        parser.error(f"no fault is named {unknown[0]}. Choose from: {', '.join(known)}")

    with tempfile.TemporaryDirectory(prefix="qrltui-faults-") as folder:
        scratch, objections = Path(folder).resolve(), {}
        for name in names:
            objections[name] = first_objection(known[name], scratch)
            print(f"{name}: {objections[name] or 'no test'} fails", flush=True)
        with fresh_copy(scratch) as copy:
            objectors = sorted(set(filter(None, objections.values())))
            without = copy.outcomes(objectors) if objectors else {}

    survivors = [name for name, test in objections.items() if without.get(test) != "passed"]
    for name in survivors:
        why = ": its test does not pass without it either" if objections[name] else ""
        print(f"SURVIVED {name}{why}")
    print(f"{len(objections) - len(survivors)} of {len(objections)} faults caught.")
    return 1 if survivors else 0


if __name__ == "__main__":
    sys.exit(main())
