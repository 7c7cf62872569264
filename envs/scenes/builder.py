"""Circuit building: the gates so far, the fidelity after each, and the target."""

import numpy as np
from rich.text import Text

from ..builder_rules import Building, Gate
from ..canvas import Canvas
from ..making import self_contained
from ..settings import EnvSettings
from ..target import USUAL_TARGET, as_kets
from ..task import Task
from .scene import Scene

_LABEL, _PITCH, _FEWEST_COLUMNS = len("q0 "), 4, 20
_FAINT = "bright_black"


class BuilderScene(Scene):
    steps_per_second = 1.5

    def __init__(self, settings: EnvSettings, task: Task) -> None:
        super().__init__(settings, task)
        target = self_contained(settings).target or USUAL_TARGET
        self._rules = rules = Building(target, settings.noise, settings.fidelity)
        self.value_names = tuple(f"{axis}{at}" for at in range(rules.qubits) for axis in "XYZ")
        self.example = rules.observe(rules.reset(np.zeros((rules.state_size, 1))))[:, 0]

    def frame(self, observation: np.ndarray, width: int, height: int, plain: bool) -> Text:
        """An observation does not tell which gates led to it, so this is the empty circuit."""
        return self.frame_after(observation[None], np.zeros(0, int), width, height, plain)

    def frame_after(
        self, observations: np.ndarray, actions: np.ndarray, width: int, height: int, plain: bool
    ) -> Text:
        rules = self._rules
        fidelities = np.clip(rules.fidelities(actions.astype(int)), 0, 1)
        rise = 2 if height >= 2 * rules.qubits + 2 else 1
        below = rise * (rules.qubits - 1) + 1
        longest = _LABEL + 1 + _PITCH * max(self.task.max_steps or _FEWEST_COLUMNS, 8)
        canvas = Canvas(max(min(width, longest), 12), max(min(height, below + 4), below + 1))
        for qubit in range(rules.qubits):
            canvas.write(0, rise * qubit, f"q{qubit}", "dim")
            canvas.write(_LABEL, rise * qubit, "─" * canvas.width, _FAINT)
        # A long circuit loses its first gates.
        first = max(len(actions) - (canvas.width - _LABEL - 1) // _PITCH, 0)
        canvas.fill(_LABEL, 0, bool(first), below, "…", "dim")
        for column, at in enumerate(range(first, len(actions))):
            x, is_last = _LABEL + 2 + _PITCH * column, at == len(actions) - 1
            style = "bold yellow" if is_last else "cyan"
            _draw_gate(canvas, rules.gates[int(actions[at])], x, rise, style, plain)
            if canvas.height >= below + 3:
                canvas.write(0, below, "F", "dim")
                canvas.write(x - 1, below, f"{fidelities[at + 1]:.2f}".lstrip("0")[:3], "dim")
        meter = max(canvas.height - 2, below)
        self._draw_fidelity(canvas, meter, fidelities[-1])
        kets = as_kets(rules.target)
        label = "target " if len(kets) + 7 <= canvas.width else "→ "
        room = canvas.width - len(label)
        canvas.write(0, meter + 1, label, "dim")
        canvas.write(len(label), meter + 1, kets if len(kets) <= room else f"{kets[: room - 1]}…")
        return canvas.text()

    def caption(self, observation: np.ndarray) -> str:
        """None, so that a printed replay shows the circuit."""
        return ""

    def _draw_fidelity(self, canvas: Canvas, y: int, fidelity: float) -> None:
        """A bar, with an upright line at the threshold."""
        label = "fidelity " if canvas.width >= 30 else "F "
        colour = "green" if fidelity > self._rules.threshold else "yellow"
        start = len(label) + len("0.000 ")
        length = min(canvas.width - start, 40)
        canvas.write(0, y, label, "dim")
        canvas.write(len(label), y, f"{fidelity:.3f}", f"bold {colour}")
        canvas.write(start, y, "░" * length, _FAINT)
        canvas.write(start, y, "█" * round(fidelity * length), colour)
        if colour != "green":
            canvas.write(start + int(self._rules.threshold * length), y, "│")


def _draw_gate(canvas: Canvas, gate: Gate, x: int, rise: int, style: str, plain: bool) -> None:
    rows = [rise * wire for wire in gate.wires]
    if len(rows) == 1:
        canvas.write(x, rows[0], gate.name, style)
        return
    canvas.fill(x, min(rows), 1, max(rows) - min(rows), "│", style)
    canvas.write(x, rows[0], "●", style)
    canvas.write(x, rows[1], "X" if plain else "⊕", style)
