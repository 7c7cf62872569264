"""How surely and how soon the presets learn, on seeds that they were not tuned with.

python benchmarks/learning.py [PRESET ...] [--seeds 8] [--seed 1000]
"""

import argparse
import tempfile

import numpy as np

import qrltui
from qrltui.analysis.curves import run_curves
from qrltui.analysis.measures import episodes_to, final_return, steps_to

PRESETS = [
    f"{task}-{backend}"
    for task in ("cartpole", "maze")
    for backend in ("qubit", "qumode", "classical")
]
WINDOW = 100
SOLVED = {"cartpole": 475.0, "maze": 0.90}
# The paper's 90% line. Its CartPole ends at 200 steps.
PAPER_LINE = {"cartpole": 180.0, "maze": -0.136}
SHORT_CARTPOLE = {"env.max_steps": 200, "run.steps": 60_000}


def report(label: str, values: list[float], digits: int = 0) -> None:
    each = " ".join(f"{value:,.{digits}f}" for value in values).replace("inf", "never")
    print(f"  {label:34} median {np.median(values):>9,.{digits}f}   {each}", flush=True)


def measure(preset: str, **options: object) -> None:
    task = preset.partition("-")[0]
    run = qrltui.train(preset, **options)
    seeds = run_curves(run).seeds
    print(preset)
    report(f"episodes to {SOLVED[task]:g}", [episodes_to(s, SOLVED[task], WINDOW) for s in seeds])
    report(f"steps to {SOLVED[task]:g}", [steps_to(s, SOLVED[task], WINDOW) for s in seeds])
    report("last 100 episodes", [final_return(seed, WINDOW) for seed in seeds], 2)

    status = run.status
    for cutoff in (status.cutoff, status.cutoff + 4) if status.cutoff else (None,):
        played = qrltui.load(run, cutoff=cutoff).evaluate(episodes=20, sample=True)
        at = f", cutoff {cutoff}" if cutoff else ""
        report(f"20 new episodes{at}", [seed["mean_return"] for seed in played["seeds"]], 2)
    if status.cutoff:
        report("kept norm at the end", [seed.kept_norm for seed in status.seeds], 4)
        print(f"  lowest kept norm in training       {status.lowest_kept_norm:.4f}")

    if task == "cartpole":
        seeds = run_curves(qrltui.train(preset, settings=SHORT_CARTPOLE, **options)).seeds
    line = PAPER_LINE[task]
    report(f"episodes to the paper's {line:g}", [episodes_to(s, line, WINDOW) for s in seeds])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("presets", nargs="*", default=PRESETS)
    parser.add_argument("--seeds", type=int, default=8)
    parser.add_argument("--seed", type=int, default=1000, help="Tuning used seeds below 1000.")
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for preset in chosen.presets:
            measure(preset, seeds=chosen.seeds, seed=chosen.seed, runs_dir=folder)


if __name__ == "__main__":
    main()
