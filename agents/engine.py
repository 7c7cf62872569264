"""The few operations that differ between TensorFlow and JAX. All else uses `keras.ops`.

A tree is any nesting of dicts, tuples and named tuples whose leaves are tensors.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache, partial
from threading import RLock
from typing import Any, cast

import keras
import numpy as np
import optree

from qrltui.envs.errors import InputError

Tensor = Any
Tree = Any

NAME: str = keras.backend.backend()
map_tree = keras.tree.map_structure
# TensorFlow does not promise that threads can trace at once. They do compile side by side.
_TRACING = RLock()

if NAME == "jax":
    import jax

    # TF32 keeps three digits, too few for a state vector.
    jax.config.update("jax_default_matmul_precision", "highest")
else:
    import tensorflow as tf
    from tensorflow.compiler.tf2xla.python import xla

    tf.config.experimental.enable_tensor_float_32_execution(False)
    # It warns of each new compiled function as if that were an accident.
    tf.get_logger().setLevel("ERROR")


def version() -> str:
    return str(jax.__version__ if NAME == "jax" else tf.__version__)


def allow_dtype(dtype: str) -> None:
    """Call before computing in `dtype`."""
    if NAME == "jax" and dtype == "float64":
        jax.config.update("jax_enable_x64", True)


@cache
def gpus() -> list[str]:
    """The model names of the GPUs that the engine can use."""
    if NAME == "jax":
        return [device.device_kind for device in jax.devices() if device.platform == "gpu"]
    details = map(tf.config.experimental.get_device_details, tf.config.list_physical_devices("GPU"))
    return [detail.get("device_name", "GPU") for detail in details]


def device_scope(wanted: str) -> tuple[AbstractContextManager[Any], str]:
    """For "auto", "cpu" or "gpu": a context to compute in, and the device's name."""
    found = [] if wanted == "cpu" else gpus()
    if wanted == "gpu" and not found:
        raise InputError(
            f"{NAME} finds no GPU. Use --device cpu, or see `qrltui doctor`.", "run.device"
        )
    return keras.device("gpu:0" if found else "cpu:0"), f"gpu ({found[0]})" if found else "cpu"


def compiled(function: Callable[..., Tree]) -> Callable[..., Tree]:
    """Turn a function of trees into one XLA call, compiled once for each set of shapes.

    TensorFlow's XLA cannot call Python, so there a function that uses `on_host` is a plain graph.
    """
    if NAME == "jax":
        return jax.jit(function)

    @cache
    def traced(layout: Any, kinds: tuple[Any, ...]) -> tuple[Any, Any]:
        layouts = []

        def flat(*leaves: Tensor) -> list[Tensor]:
            results, results_layout = optree.tree_flatten(function(*layout.unflatten(leaves)))
            layouts.append(results_layout)
            return to_tensors(results)

        def graph(uses_xla: bool) -> Any:
            made = tf.function(flat, jit_compile=uses_xla, autograph=False)
            with _TRACING:
                return made.get_concrete_function(*(tf.TensorSpec(*kind) for kind in kinds))

        try:
            return graph(True), layouts[0]
        except _CallsHost:
            return graph(False), layouts[0]

    def call(*arguments: Tree) -> Tree:
        """Calling the tf.function itself takes 0.1 ms more, longer than a small circuit runs."""
        leaves, layout = optree.tree_flatten(cast(Tree, arguments))
        tensors = [leaf if isinstance(leaf, tf.Tensor) else tf.constant(leaf) for leaf in leaves]
        graph, results = traced(layout, tuple((tuple(t.shape), t.dtype) for t in tensors))
        return results.unflatten(graph.inference_fn.call_flat(*tensors, *graph.captured_inputs))

    def trace(*arguments: Tree) -> None:
        leaves, layout = optree.tree_flatten(cast(Tree, arguments))
        traced(layout, tuple((leaf.shape, tf.as_dtype(leaf.dtype)) for leaf in leaves))

    call.trace = trace  # type: ignore[attr-defined]
    return call


def trace(function: Callable[..., Tree], *arrays: Tree) -> None:
    """Trace a `compiled` function now, so that a thread can compile it later.

    TensorFlow numbers all that it makes, and the compile cache goes by those numbers. They repeat
    only if tracing is over before threads begin.
    """
    function.trace(*arrays)  # type: ignore[attr-defined]


class _CallsHost(Exception):
    """Ends a trace for XLA that has met `on_host`."""


def on_host(
    function: Callable[..., np.ndarray], shape: tuple[int, ...], dtype: str, *inputs: Tensor
) -> Tensor:
    """`function` of NumPy arrays, from within compiled code. Not differentiable.

    It may run on any thread, or not at all if its result is unused, and must not raise.
    """

    def call(*arrays: Any) -> np.ndarray:
        return np.asarray(function(*map(np.asarray, arrays)), dtype)

    if NAME == "jax":
        return jax.pure_callback(call, jax.ShapeDtypeStruct(shape, dtype), *inputs)
    if tf.__internal__.get_enclosing_xla_context() is not None:
        raise _CallsHost
    return tf.ensure_shape(tf.numpy_function(call, inputs, dtype, stateful=False), shape)


def to_numpy(tree: Tree) -> Tree:
    return map_tree(np.asarray, tree)


def to_tensors(tree: Tree) -> Tree:
    return map_tree(jax.numpy.asarray if NAME == "jax" else tf.convert_to_tensor, tree)


def gradient(function: Callable[[Tree], tuple[Tensor, Tree]], at: Tree) -> tuple[Tree, Tree]:
    """For `function(at) -> (scalar, extras)`, the scalar's gradient and the extras."""
    if NAME == "jax":
        return jax.grad(function, has_aux=True)(at)
    with tf.GradientTape() as tape:
        tape.watch(at)
        value, extras = function(at)
    # A gather's gradient comes back sparse, and an unused input's as None.
    return to_tensors(tape.gradient(value, at, unconnected_gradients="zero")), extras


def with_gradient(
    forward: Callable[..., tuple[Tensor, Tree]],
    backward: Callable[[Tree, Tensor], tuple[Tensor, ...]],
) -> Callable[..., Tensor]:
    """A function of tensors with a hand-written gradient.

    `forward(*inputs) -> (output, saved)`; `backward(saved, output_gradient)` gives one gradient
    for each input.
    """
    if NAME == "jax":
        function = jax.custom_vjp(lambda *inputs: forward(*inputs)[0])
        function.defvjp(forward, backward)
        return function

    @tf.custom_gradient
    def differentiable(*inputs: Tensor) -> tuple[Tensor, Callable[[Tensor], Tree]]:
        output, saved = forward(*inputs)
        return output, lambda upstream: backward(saved, tf.convert_to_tensor(upstream))

    return differentiable


def while_loop(
    condition: Callable[[Tree], Tensor], body: Callable[[Tree], Tree], carry: Tree
) -> Tree:
    """Replace `carry` by `body(carry)` while the condition holds. Not differentiable."""
    if NAME == "jax":
        return jax.lax.while_loop(condition, body, carry)
    return tf.while_loop(condition, lambda carry: [body(carry)], [carry])[0]


def scan(
    body: Callable[[Tree, Tree], tuple[Tree, Tree]], carry: Tree, rows: Tree, reverse: bool = False
) -> tuple[Tree, Tree]:
    """Run `body(carry, row) -> (carry, output)` along the leading axis of `rows`.

    Returns the last carry and the stacked outputs. Not differentiable.
    """
    if NAME == "jax":
        return jax.lax.scan(body, carry, rows, reverse=reverse)
    rows = to_tensors(rows)
    length = tf.nest.flatten(rows)[0].shape[0]
    step, stacks = _traced(body, length, carry, map_tree(lambda leaf: leaf[0], rows))

    def advance(loop: Tree) -> Tree:
        count, carry, stacks = loop
        index = length - 1 - count if reverse else count
        carry, output = step(carry, map_tree(lambda leaf: leaf[index], rows))
        return count + 1, carry, write_row(stacks, index, output)

    return while_loop(lambda loop: loop[0] < length, advance, (0, carry, stacks))[1:]


def differentiable_scan(
    body: Callable[[Tree, Tensor, Tree], tuple[Tensor, Tensor]],
    fixed: Tree,
    carry: Tensor,
    rows: Tree,
) -> Tensor:
    """The stacked outputs of `body(fixed, carry, row) -> (carry, output)` along `rows`.

    The gradient reaches only these arguments, whose leaves are all in floating point.
    """
    if NAME == "jax":
        return jax.lax.scan(partial(body, fixed), carry, rows)[1]
    leaves, layout = optree.tree_flatten(cast(Tree, to_tensors((fixed, carry, rows))))

    def forward(*leaves: Tensor) -> tuple[Tensor, Tree]:
        fixed, first, rows = layout.unflatten(leaves)

        def advance(carry: Tensor, row: Tree) -> Tree:
            after, output = body(fixed, carry, row)
            return after, (carry, output)

        carries, outputs = scan(advance, first, rows)[1]
        return outputs, (fixed, carries, rows)

    def backward(saved: Tree, slopes: Tensor) -> tuple[Tensor, ...]:
        """Each step is made again from its stored carry, to be differentiated alone."""
        fixed, carries, rows = saved

        def retreat(loop: Tree, step: Tree) -> Tree:
            def effect(at: Tree) -> Tree:
                after, output = body(*at)
                return tf.reduce_sum(after * loop[1]) + tf.reduce_sum(output * step[2]), ()

            of_fixed, of_carry, of_row = gradient(effect, (fixed, *step[:2]))[0]
            return (map_tree(tf.add, loop[0], of_fixed), of_carry), of_row

        zeros = map_tree(tf.zeros_like, (fixed, carries[0]))
        totals, of_rows = scan(retreat, zeros, (carries, rows, slopes), reverse=True)
        return tuple(optree.tree_leaves(cast(Tree, (*totals, of_rows))))

    return with_gradient(forward, backward)(*leaves)


def unrolled(
    body: Callable[[Tree, Tree], tuple[Tree, Tree]], carry: Tree, rows: Tree, reverse: bool = False
) -> tuple[Tree, Tree]:
    """`scan` with the body written out for each row: slower to compile, but without the cost of
    a loop, which for a few small steps is more than that of the steps.
    """
    order = slice(None, None, -1 if reverse else 1)
    outputs = []
    for index in range(keras.tree.flatten(rows)[0].shape[0])[order]:
        carry, output = body(carry, map_tree(lambda leaf, index=index: leaf[index], rows))
        outputs.append(output)
    return carry, map_tree(lambda *leaves: keras.ops.stack(leaves), *outputs[order])


def repeat(
    body: Callable[[Tree], tuple[Tree, Tree]], carry: Tree, count: Tensor, capacity: int
) -> tuple[Tree, Tree]:
    """Run `body(carry) -> (carry, output)` `count` times, which may vary between calls.

    Returns the last carry, and stacks of `capacity` rows that start with the outputs.
    """
    step, stacks = _traced(body, capacity, carry)

    def advance(loop: Tree) -> Tree:
        index, carry, stacks = loop
        carry, output = step(carry)
        return index + 1, carry, write_row(stacks, index, output)

    first = (keras.ops.zeros_like(count), carry, stacks)
    return while_loop(lambda loop: loop[0] < count, advance, first)[1:]


def sum_over(function: Callable[[Tensor], Tree], stop: Tensor, stride: int) -> Tree:
    """The sum of `function(i)` for i = 0, stride, … below `stop`, which may vary between calls."""
    start = keras.ops.zeros_like(stop)
    step, stacks = _traced(lambda index: (index + stride, function(index)), 1, start)

    def advance(loop: Tree) -> Tree:
        index, term = step(loop[0])
        return index, map_tree(lambda total, leaf: total + leaf, loop[1], term)

    zeros = map_tree(lambda stack: stack[0], stacks)
    return while_loop(lambda loop: loop[0] < stop, advance, (start, zeros))[1]


def _traced(body: Callable[..., Tree], rows: int, *arguments: Tree) -> tuple[Callable, Tree]:
    """A loop's body, traced once, and empty stacks for `rows` of its outputs."""
    if NAME == "jax":
        step = jax.jit(body)
        outputs = jax.eval_shape(step, *arguments)[1]
    else:
        step = tf.function(body, autograph=False).get_concrete_function(*arguments)
        outputs = step.structured_outputs[1]
    return step, map_tree(lambda leaf: keras.ops.zeros((rows, *leaf.shape), leaf.dtype), outputs)


def write_row(stacks: Tree, index: Tensor, row: Tree) -> Tree:
    """`stacks` with `row` at position `index` of the leading axis."""

    def write(stack: Tensor, leaf: Tensor) -> Tensor:
        start = [index] + [keras.ops.zeros_like(index)] * len(leaf.shape)
        return keras.ops.slice_update(stack, start, leaf[None])

    return map_tree(write, stacks, row)


def gather(values: Tensor, indices: Tensor, axis: int = 0) -> Tensor:
    """`keras.ops.take` for indices known to be in range, without the cost of checking them."""
    if NAME == "jax":
        return jax.numpy.take(values, indices, axis=axis, mode="clip")
    return tf.gather(values, indices, axis=axis)


def stored(values: Tensor) -> Tensor:
    """Ask XLA to compute `values` once, instead of again inside every loop that reads them."""
    if NAME == "jax":
        return jax.lax.optimization_barrier(values)
    # The barrier exists only in compiled code.
    if tf.__internal__.get_enclosing_xla_context() is None:
        return values

    def barrier(values: Tensor) -> Tensor:
        return xla.optimization_barrier(values)[0]

    return with_gradient(lambda x: (barrier(x), ()), lambda _, slope: (barrier(slope),))(values)
