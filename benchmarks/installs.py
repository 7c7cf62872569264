"""Install qrltui by each route, outside the checkout, and use it.

    python benchmarks/installs.py routes python3.11 python3.14
    python benchmarks/installs.py clone

`routes` installs the last commit from a wheel, an sdist and a git URL, with pip and with uv, on
each Python. Beside a user's own `agents` and `envs` packages, it then trains, opens the workbench
and replays. `clone` times `scripts/demo` in a fresh clone with an empty home folder.
It needs git, uv and tmux.
"""

import argparse
import itertools
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SOURCES, INSTALLERS = ("wheel", "sdist", "git"), ("pip", "uv")
OWN_ENVIRONMENT = """
import gymnasium
from gymnasium.envs.classic_control import CartPoleEnv
from agents import STEPS
gymnasium.register("Own-v0", CartPoleEnv, max_episode_steps=STEPS)
"""
# So that nothing is found through the checkout.
CLEAN = {
    name: value
    for name, value in os.environ.items()
    if not name.startswith(("PYTHON", "QRLTUI_", "VIRTUAL_ENV", "KERAS_", "XLA_"))
}


def run(*command, cwd=None, status=0, **variables):
    words = list(map(str, command))
    done = subprocess.run(words, cwd=cwd, env=CLEAN | variables, capture_output=True, text=True)
    assert done.returncode == status, f"{shlex.join(words)}\n{done.stdout}{done.stderr}"
    return done.stderr if status else done.stdout


def build(folder):
    run("git", "clone", "--quiet", ROOT, folder / "clone")
    run("uv", "build", "--quiet", "--out-dir", folder, cwd=folder / "clone")
    return {
        "wheel": next(folder.glob("*.whl")),
        "sdist": next(folder.glob("*.tar.gz")),
        "git": f"git+{(folder / 'clone').as_uri()}",
    }


def install(python, installer, source, venv):
    if installer == "uv":
        run("uv", "venv", "--quiet", "--python", python, venv)
        run("uv", "pip", "install", "--quiet", "--python", venv / "bin/python", source, cwd=venv)
    else:
        run(python, "-m", "venv", venv)
        # As with uv, only what is imported gets compiled.
        run(venv / "bin/pip", "install", "--quiet", "--no-compile", source, cwd=venv)


def use(qrltui, installer, study):
    for package, text in {"agents": "STEPS = 50\n", "envs": OWN_ENVIRONMENT}.items():
        (study / package).mkdir(parents=True)
        (study / package / "__init__.py").write_text(text)
    own = {"cwd": study, "XDG_STATE_HOME": str(study / "state")}
    assert run(qrltui, "--version", **own).startswith("qrltui 0.")
    asked = {"_QRLTUI_COMPLETE": "complete_bash", "COMP_WORDS": "qrltui tra", "COMP_CWORD": "1"}
    assert run(qrltui, **own, **asked).split() == ["train"]
    refusal = run(qrltui, "train", "--engine", "jax", status=2, **own)
    assert f"{'uv ' * (installer == 'uv')}pip install 'jax" in refusal, refusal

    words = ("--env", "envs:Own-v0", "--steps", 2000, "--name", "first", "--json")
    trained = json.loads(run(qrltui, "train", "cartpole-qubit", *words, **own))
    assert trained["state"] == "finished"
    assert "likeliest" in run(qrltui, "replay", "first", **own)

    tmux = ("tmux", "-u", "-f", os.devnull, "-S", study / "tmux")
    run(*tmux, "new-session", "-d", "-x", 80, "-y", 24, qrltui, **own)
    try:
        for keys, expected in (((), "finished"), (("Enter",), "mean of")):
            run(*tmux, "send-keys", *keys)
            deadline = time.monotonic() + 120
            while expected not in (screen := run(*tmux, "capture-pane", "-p")):
                assert time.monotonic() < deadline, screen
                time.sleep(0.2)
    finally:
        run(*tmux, "kill-server")


def routes(pythons, sources, installers):
    failures = 0
    with tempfile.TemporaryDirectory() as shared:
        built = build(Path(shared))
        for python, installer, source in itertools.product(pythons, installers, sources):
            with tempfile.TemporaryDirectory() as folder:
                venv, outcome = Path(folder) / "venv", "works"
                try:
                    install(python, installer, built[source], venv)
                    use(venv / "bin/qrltui", installer, Path(folder) / "study")
                except AssertionError:
                    failures, outcome = failures + 1, f"FAILED\n{traceback.format_exc()}"
            print(
                f"{run(python, '--version').strip()}, {installer}, {source}: {outcome}", flush=True
            )
    return failures


def clone():
    with tempfile.TemporaryDirectory() as folder:
        home, checkout = Path(folder) / "home", Path(folder) / "qrltui"
        home.mkdir()
        # Without uv on the PATH, as on a fresh machine.
        places = CLEAN["PATH"].split(os.pathsep)
        places = [os.path.dirname(os.path.realpath(sys.executable)), *places]  # noqa: PTH120
        path = os.pathsep.join(place for place in places if not (Path(place) / "uv").exists())
        began = time.monotonic()
        run("git", "clone", "--quiet", ROOT, checkout)
        run(checkout / "scripts/demo", HOME=str(home), PATH=path, QRLTUI_CACHE="off")
        seconds = time.monotonic() - began
        (listed,) = json.loads(run(checkout / ".venv/bin/qrltui", "list", "--json", cwd=checkout))
    print(f"From clone to a replayed agent: {seconds:.0f} s; mean return {listed['mean_return']}")
    return listed["mean_return"] < 475


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=("routes", "clone"))
    parser.add_argument("pythons", nargs="*", default=[sys.executable])
    parser.add_argument("--sources", nargs="+", choices=SOURCES, default=SOURCES)
    parser.add_argument("--installers", nargs="+", choices=INSTALLERS, default=INSTALLERS)
    given = parser.parse_args()
    failed = (
        clone() if given.part == "clone" else routes(given.pythons, given.sources, given.installers)
    )
    sys.exit(bool(failed))
