"""Repeats the Born policy experiments of Sequeira et al., arXiv:2406.09614, and tests the reading.

python benchmarks/trainability.py scan [--floor] [--draws 5000] [--widths 4 6 8 10 12 14]
python benchmarks/trainability.py bandit
python benchmarks/trainability.py reading
"""

import argparse
import tempfile
from itertools import count

import numpy as np

import qrltui
from qrltui.agents.born import RULES, actions_of_states
from qrltui.agents.circuits.circuit import Circuit, Gate, Weight
from qrltui.agents.core import Core
from qrltui.agents.settings import CircuitSettings
from qrltui.agents.startup import choose_engine
from qrltui.diagnosis.options import Options
from qrltui.diagnosis.policy import draw_actions
from qrltui.diagnosis.results import fitted_slopes
from qrltui.diagnosis.subject import of_config

# The authors' stored Var ‖∇ log π(a)‖ for 4, 6, …, 14 qubits, with the floor.
PUBLISHED = {
    "contiguous": (1.34, 0.340, 0.219, 0.063, 0.032, 0.018),
    "parity": (3.51, 4.04, 1.82, 0.83, 0.136, 0.114),
}
WIRES, ARMS, PULLS, UPDATES, RUNS, RATE = 16, 4096, 50, 100, 10, 0.1


def scan(given: argparse.Namespace) -> None:
    from qrltui.diagnosis.measuring import Meter

    widths = given.widths or [4, 6, 8, 10]
    meter = Meter(of_config("", {}), Options(draws=given.draws, floor=given.floor))
    points = [meter.two_design_point(wires) for wires in widths]
    slopes = fitted_slopes(points, "wires", RULES)
    print(f"{'With' if given.floor else 'Without'} the floor, on {widths} qubits")
    for figure in ("norm_variance", "partial_variance"):
        for rule in RULES:
            values = [getattr(point.gradients[rule], figure) for point in points]
            print_row(f"{figure}, {rule}", values, slopes[rule][figure])
    for rule, values in PUBLISHED.items():
        print_row(f"published, {rule}", values, np.polyfit(range(4, 15, 2), np.log2(values), 1)[0])


def print_row(label: str, values: list[float], slope: float) -> None:
    print(
        f"{label:<30}", *(f"{value:9.3g}" for value in values), f"  slope {slope:+.2f}", flush=True
    )


def bandit(given: argparse.Namespace) -> None:
    """REINFORCE with AMSGrad, where an arm pays its number. Probabilities are exact, not shots.

    The paper's closing CZs change no probability, and are left out.
    """
    from qrltui.agents.probe import Probe, Sample

    weights, gates = map(Weight, count()), []
    for wire in range(WIRES):
        gates += [Gate("Hadamard", (wire,))]
        gates += [Gate(name, (wire,), (next(weights),)) for name in ("RZ", "RY")]
    circuit = Circuit(WIRES, tuple(gates), "z")
    core = Core.around(circuit, CircuitSettings(), [], "", "direct", 1, False)
    probe = Probe(core, of_config("", {}).plan.task, 0, "float32", RUNS)
    for rule in RULES:
        arm_of, generator = actions_of_states(rule, WIRES, ARMS), np.random.default_rng(0)
        angles = generator.uniform(-np.pi, np.pi, (RUNS, circuit.num_weights))
        mean = square = peak = np.zeros_like(angles)
        for update in range(UPDATES + 1):
            sample = Sample({"circuit": angles}, np.zeros((RUNS, 1)))
            shares = probe.values(sample, "probabilities")
            chances = np.array([np.bincount(arm_of, row, ARMS) for row in shares])
            factors = np.zeros_like(chances)
            for _ in range(PULLS):
                pulled = np.arange(RUNS), draw_actions(chances, generator)
                factors[pulled] += pulled[1] / chances[pulled] / PULLS
            slope = probe.gradient(sample, "probabilities", factors[:, arm_of])
            if update % 50 == 0:
                print(
                    f"{rule:<10} update {update:3}: medians of {RUNS} runs: "
                    f"mean reward {np.median(chances @ np.arange(ARMS)):6.0f}, "
                    f"best arm {np.median(chances[:, -1]):.2g}, "
                    f"gradient norm {np.median(np.linalg.norm(slope, axis=1)):.0f}",
                    flush=True,
                )
            mean, square = 0.9 * mean + 0.1 * slope, 0.999 * square + 0.001 * slope**2
            peak = np.maximum(peak, square)
            unbiased = np.sqrt(1 - 0.999 ** (update + 1)) / (1 - 0.9 ** (update + 1))
            angles = angles + RATE * unbiased * mean / (np.sqrt(peak) + 1e-8)


def reading(given: argparse.Namespace) -> None:
    """Trains what it has judged: CartPole from uniform angles, on one product of all the qubits."""
    for wires in given.widths or (4, 8, 11):
        circuit = {"layers": 5, "initial_angles": "uniform", "initial_spread": 2 * np.pi}
        circuit |= {"head": "weights", "readouts": "".join(f"Z{wire}" for wire in range(wires))}
        agent = {"latent": wires, "settings": {"circuit": circuit}}
        found = qrltui.diagnose("cartpole-qubit", widths=[], depths=[], **agent)
        with tempfile.TemporaryDirectory() as folder:
            budget = {"seeds": 3, "seed": 1000, "steps": given.steps, "runs_dir": folder}
            run = qrltui.train("cartpole-qubit", **budget, **agent)
            returns = [
                round(seed["mean_return"]) for seed in qrltui.load(run).evaluate(20)["seeds"]
            ]
        slope = found.own.gradients["initial"].steepest
        print(
            f"{wires:2} qubits: {found.reading.verdict}, {slope:.3f}; returns {returns}", flush=True
        )


def main() -> None:
    parts = {part.__name__: part for part in (scan, bandit, reading)}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("part", choices=parts)
    parser.add_argument("--draws", type=int, default=512)
    parser.add_argument("--widths", type=int, nargs="+")
    parser.add_argument("--floor", action="store_true")
    parser.add_argument("--steps", type=int, default=30_000)
    parser.add_argument("--engine", choices=("tensorflow", "jax"), default="tensorflow")
    given = parser.parse_args()
    choose_engine(given.engine)
    parts[given.part](given)


if __name__ == "__main__":
    main()
