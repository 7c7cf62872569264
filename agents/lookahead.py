"""Keeping a GPU busy while the host logs what it has just made."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from . import engine
from .engine import Tree

Step = Callable[[Tree, int], tuple[Tree, Tree]]


class Lookahead:
    """Wraps a pure `step(state, count) -> (state, report)`, and starts its likely next call.

    After a wrong guess the result is dropped, so the caller sees only what `step` would give.
    """

    def __init__(self, step: Step) -> None:
        self._step, self._thread = step, ThreadPoolExecutor(1)
        self._state: Tree = None
        self._count = 0
        self._guess: Future[tuple[Tree, Tree]] | None = None

    def __call__(self, state: Tree, count: int) -> tuple[Tree, Tree]:
        is_steady = count == self._count
        is_guessed = is_steady and state is self._state
        call = self._guess if self._guess and is_guessed else self._start(state, count)
        self._state, report = call.result()
        # A call of one update may be long, and would be wasted at the end of training.
        self._guess = self._start(self._state, count) if is_steady and count > 1 else None
        self._count = count
        return self._state, report

    def close(self) -> None:
        self._thread.shutdown()

    def _start(self, state: Tree, count: int) -> Future[tuple[Tree, Tree]]:
        def call() -> tuple[Tree, Tree]:
            with engine.device_scope("auto")[0]:
                return self._step(state, count)

        return self._thread.submit(call)
