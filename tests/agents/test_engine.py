"""The operations that are written once for each engine, against plain Python."""

import numpy as np
import pytest
from keras import ops

from qrltui.agents import engine

pytestmark = pytest.mark.tensorflow
ROWS = np.array([[0.3, -1.2], [0.8, 0.5], [-0.4, 0.9]])


def run(function, *arguments):
    return engine.to_numpy(engine.compiled(function)(*arguments))


def slope(function, at):
    return run(lambda at: engine.gradient(lambda x: (ops.sum(function(x)), ()), at)[0], at)


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("scan", [engine.scan, engine.unrolled])
def test_a_scan_stacks_each_output_at_its_row(scan, reverse):
    def body(carry, row):
        return 2 * carry + row, carry - row

    carry, outputs = np.ones(2), np.zeros_like(ROWS)
    for index in (2, 1, 0) if reverse else (0, 1, 2):
        carry, outputs[index] = body(carry, ROWS[index])
    found = run(lambda first, rows: scan(body, first, rows, reverse), np.ones(2), ROWS)
    np.testing.assert_allclose(found[0], carry)
    np.testing.assert_allclose(found[1], outputs)


def test_a_differentiable_scan_has_the_slopes_of_finite_differences():
    def body(fixed, carry, row):
        return fixed * carry * carry + row, carry * row + fixed

    def plain(point):
        total, carry = 0, point[1]
        for row, worth in zip(point[2:], ROWS, strict=True):
            carry, output = body(point[0], carry, row)
            total += worth @ output
        return total

    point = np.random.default_rng(0).normal(size=(5, 2))
    steps = 1e-6 * np.eye(10).reshape(10, 5, 2)
    expected = [(plain(point + step) - plain(point - step)) / 2e-6 for step in steps]
    found = slope(lambda at: engine.differentiable_scan(body, at[0], at[1], at[2:]) * ROWS, point)
    np.testing.assert_allclose(found.ravel(), expected, atol=1e-7)


@pytest.mark.parametrize(
    ("count", "last", "outputs"), [(0, 1, [0, 0, 0]), (2, 9, [1, 3, 0]), (3, 27, [1, 3, 9])]
)
def test_repeat_fills_only_as_many_rows_as_it_is_asked_for(count, last, outputs):
    found = run(
        lambda first, count: engine.repeat(lambda x: (3 * x, x), first, count, 3),
        np.float32(1),
        np.int32(count),
    )
    assert (found[0], found[1].tolist()) == (last, outputs)


@pytest.mark.parametrize("stop", [0, 6, 7])
def test_a_sum_ends_below_its_stop(stop):
    found = run(lambda stop: engine.sum_over(lambda i: i * i + 1, stop, 3), np.int32(stop))
    assert found == sum(i * i + 1 for i in range(0, stop, 3))


def test_gradients_are_dense_through_a_gather_and_zero_for_what_is_unused():
    indices = np.int32([2, 0, 2])
    used, unused = slope(lambda at: engine.stored(engine.gather(at[0], indices)), (ROWS, ROWS))
    assert used.tolist() == [[1, 1], [0, 0], [2, 2]] and not unused.any()


def test_a_hand_written_gradient_is_the_one_that_is_used():
    doubled = engine.with_gradient(lambda x: (2 * x, x), lambda saved, pull: (saved * pull,))
    np.testing.assert_allclose(run(doubled, ROWS), 2 * ROWS)
    np.testing.assert_allclose(slope(lambda x: 5 * doubled(x), ROWS), 5 * ROWS)


def test_compiled_code_can_call_numpy():
    found = run(lambda x: 1 + engine.on_host(np.transpose, (2, 3), "float64", 2 * x), ROWS)
    np.testing.assert_allclose(found, 1 + 2 * ROWS.T)
