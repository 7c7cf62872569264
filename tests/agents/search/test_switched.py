"""One compiled function for all layouts, against PennyLane on each candidate's own circuit."""

import numpy as np
import pytest
from keras import ops

from qrltui.agents import engine
from qrltui.agents.circuits.reference import reference_readouts
from qrltui.agents.search.space import genome_space, sampled_space, weighted_space
from qrltui.agents.search.switched import SwitchedSimulator

CASES = {
    "genome": (genome_space(4, 7, "Z0Z1 X2 Y3"), "float32"),
    "genome_grouped": (genome_space(5, 4), "float64"),
    "sampled": (sampled_space(3, 3, 3, "large", "Z0 X1Z2"), "float64"),
    "sampled_grouped": (sampled_space(5, 2, 2, "small"), "float32"),
    "weighted": (weighted_space(3, 2), "float64"),
    "weighted_grouped": (weighted_space(5, 2, "Y0 Z1Z4"), "float64"),
}


@pytest.mark.parametrize(("space", "dtype"), CASES.values(), ids=CASES)
def test_readouts_and_gradients_match_pennylane(space, dtype):
    rng, simulator = np.random.default_rng(0), SwitchedSimulator(space, dtype)
    # Every option stands in every slot at least once.
    seeds = len(space.slots[0])
    layouts = np.stack([rng.permutation(seeds) for _ in space.slots], axis=1)
    weights, weights_way = rng.normal(size=(2, seeds, space.num_weights))
    inputs, inputs_way = rng.normal(size=(2, seeds, space.uploads * space.wires, 2))
    worth = rng.normal(size=space.largest.num_readouts)

    def score(point):
        readouts, _ = simulator.run(simulator.prepare(point[0], point[2]), point[1])
        return ops.sum(readouts[..., 1] * worth.astype(dtype)), readouts

    run = engine.compiled(lambda point: engine.gradient(score, point))
    point = tuple(array.astype(dtype) for array in (weights, inputs, layouts))
    (by_weight, by_input, by_layout), found = engine.to_numpy(run(point))
    assert found.dtype == dtype and not by_layout.any() and not by_input[..., 0].any()
    tolerance = 1e-7 if dtype == "float64" else 1e-4
    for seed, layout in enumerate(layouts):
        circuit = space.circuit(layout)
        down, up = (
            reference_readouts(
                circuit,
                (weights + step * weights_way)[seed],
                (inputs + step * inputs_way)[seed, :, 1],
                0,
            )[0]
            for step in (-1e-6, 1e-6)
        )
        assert found[seed, :, 1] == pytest.approx((down + up) / 2, abs=tolerance)
        slope = by_weight[seed] @ weights_way[seed] + np.sum(by_input[seed] * inputs_way[seed])
        assert slope == pytest.approx(worth @ (up - down) / 2e-6, abs=tolerance)
