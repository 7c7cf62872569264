"""The way to a device: it counts what is executed, keeps to the budget, and holds a failure.

An error must not leave a callback: the engines would bury it in a traceback, credentials and all.
So the first is kept, every later request gets zeros at once, and whoever made the compiled call
must `check` before using its results.
"""

import sys
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from hashlib import blake2b
from typing import Any

import numpy as np

from qrltui.envs.errors import TrainingError
from qrltui.envs.trust import require

from ..circuits.circuit import Circuit
from ..settings import AgentSettings
from .backends import PennyLaneBackend, PiquassoBackend
from .options import device_arguments, device_code, redacted, secrets

_MOST_REMEMBERED, _LONGEST_CAUSE = 200_000, 400


class DeviceError(TrainingError):
    """The device did not open, or did not execute a circuit."""


class OverBudget(TrainingError):
    """The next batch of circuits would exceed the budget."""


class Link:
    def __init__(self, settings: AgentSettings) -> None:
        self._chosen, self.shots = settings.simulator.model_copy(), settings.noise.shots
        self._lock = threading.Lock()
        self._backend: Any = None
        self._known: dict[tuple[Circuit, int], dict[bytes, np.ndarray]] = {}
        self.executions = 0
        self.failure: Exception | None = None
        self.is_muted = False
        """Nothing is executed, as for a call that only compiles."""
        self.wants_slopes = True
        self.shares_results = True
        """Equal circuits are executed once, until `forget`."""
        self.playing: np.ndarray | None = None
        """(S, B): if set, only these samples are executed."""

    @property
    def is_open(self) -> bool:
        return self._backend is not None

    def open(self, wires: int, seed: int = 0, executions: int = 0) -> None:
        """Go on from `executions`, with random numbers that those have not used."""
        self.executions, self.failure, chosen = executions, None, self._chosen
        require(device_code(chosen.name, chosen.options))
        seed = int(np.random.SeedSequence([seed, executions]).generate_state(1)[0])
        options = device_arguments(chosen.options)
        with self._guarded("did not open"):
            self._backend = (
                PennyLaneBackend(chosen.device, wires, self.shots, seed, options)
                if chosen.device
                else PiquassoBackend(self.shots, seed)
            )

    def check(self) -> None:
        """Raise what has gone wrong since the last check."""
        failure, self.failure = self.failure, None
        if failure:
            raise failure

    def forget(self) -> None:
        self._known.clear()

    def answer(self, work: Callable[[], np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
        """The result of `work`, which may use `readouts` and `probabilities`; or else zeros."""
        with self._lock:
            if not (self.is_muted or self.failure):
                try:
                    return work()
                except Exception as error:
                    self.failure = error
        return np.zeros(shape)

    def readouts(self, circuit: Circuit, angles: np.ndarray, cutoff: int) -> np.ndarray:
        """(n, readouts + 1), ending in the kept norm, for rows of angles (n, A)."""

        def execute(rows: np.ndarray) -> np.ndarray:
            return self._backend.readouts(circuit, rows, cutoff)

        if not self.shares_results:
            return self._in_batches(execute, angles)
        return self._once(execute, angles, (circuit, cutoff))

    def probabilities(self, circuit: Circuit, angles: np.ndarray) -> np.ndarray:
        """(n, 2ⁿ). They stand for a network's weights, so they are always measured just once."""
        return self._once(
            lambda rows: self._backend.probabilities(circuit, rows), angles, (circuit, -1)
        )

    def _once(self, execute: Callable, angles: np.ndarray, kind: tuple[Circuit, int]) -> np.ndarray:
        known = self._known.setdefault(kind, {})
        if len(known) > _MOST_REMEMBERED:
            known.clear()
        keys = [blake2b(row.tobytes(), digest_size=16).digest() for row in angles]
        if new := {key: row for row, key in enumerate(keys) if key not in known}:
            results = self._in_batches(execute, angles[list(new.values())])
            known.update(zip(new, results, strict=True))
        return np.array([known[key] for key in keys])

    def _in_batches(self, execute: Callable, angles: np.ndarray) -> np.ndarray:
        chosen, results = self._chosen, []
        if 0 < chosen.budget < self.executions + len(angles):
            raise OverBudget(
                f"{self.executions:,} circuits have been executed, and {len(angles):,} more would "
                f"exceed the budget of {chosen.budget:,}. Raise simulator.budget."
            )
        for first in range(0, len(angles), chosen.batch):
            if self.failure:
                raise self.failure
            rows = angles[first : first + chosen.batch]
            # A batch that fails may still be charged for.
            self.executions += len(rows)
            with self._guarded("failed"):
                results.append(execute(rows))
                if not np.isfinite(results[-1]).all():
                    raise ValueError("it gave results that are not finite")
        return np.concatenate(results)

    @contextmanager
    def _guarded(self, verb: str) -> Iterator[None]:
        """Neither what a plug-in prints nor what it raises may show a credential."""
        hidden = secrets(self._chosen.options)
        try:
            with (
                redirect_stdout(_Redacting(sys.stdout, hidden)),
                redirect_stderr(_Redacting(sys.stderr, hidden)),
            ):
                yield
        except Exception as error:  # Anything can go wrong in a plug-in.
            cause = " ".join(redacted(f"{type(error).__name__}: {error}", hidden).split())
            cause = cause[:_LONGEST_CAUSE].rstrip(".")
            raise DeviceError(f"{self._chosen.name} {verb}: {cause}.") from None


class _Redacting:
    def __init__(self, stream: Any, hidden: dict[str, str]) -> None:
        self._stream, self._hidden = stream, hidden

    def write(self, text: str) -> int:
        self._stream.write(redacted(text, self._hidden))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


_links: dict[int, Link] = {}


def link_of(settings: AgentSettings) -> Link:
    """All models made from one config, or from copies of it, share one link, and so one count."""
    key = id(settings.simulator)
    if key not in _links:
        _links[key] = Link(settings)
        weakref.finalize(settings.simulator, _links.pop, key)
    return _links[key]
