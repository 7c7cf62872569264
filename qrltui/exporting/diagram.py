"""A circuit as a figure for a paper, folded to the width of a page. Lengths are in inches."""

import math
import textwrap
from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Rectangle

from ..agents.blueprint import Blueprint
from ..agents.circuits.circuit import Angle, Circuit, Gate, Input, Weight
from ..analysis.figures import figure_file
from ..drawing.circuit_layout import columns_of, role_of
from ..text import counted
from .pieces import pieces_of, policy_circuit, used_readouts
from .source import Source

_PAGE, _MARGIN, _GAP = 7.0, 0.5, 0.08
_PITCH, _BOX_HEIGHT, _BETWEEN_FOLDS, _LINE = 0.42, 0.32, 0.2, 0.125
_MOST_GATES, _LONGEST_NAME = 1000, 24
# Pale, and of three lightnesses, so that they can be told apart in grey.
_FILLS = {"encoding": "#FBD38D", "trained": "#DCECF8", "fixed": "#FFFFFF"}
_NAMES = {
    "Hadamard": ("H", ""),
    "CRX": ("RX", ""),
    "CU3": ("U3", ""),
    "AmplitudeEmbedding": ("Amp", "amplitude encoding"),
    "Displacement": ("D", "displacement"),
    "Squeezing": ("S", "squeezing"),
    "Beamsplitter": ("BS", "beamsplitter"),
    "Phaseshifter": ("R", "phase shift"),
    "Kerr": ("K", "Kerr gate"),
}
_CONTROLLED = ("CNOT", "CZ", "CRX", "CU3")
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


@dataclass
class _Column:
    width: float
    gates: list[Gate]


def diagrams(source: Source, kind: str) -> dict[str, bytes]:
    """`kind` files, by the name of each circuit. Only a search needs the checkpoint."""
    blueprint = source.blueprint
    circuits = {"": policy_circuit(blueprint)}
    if blueprint.structure:
        circuits = {piece.name: piece.circuit for piece in pieces_of(blueprint, source.actors[0])}
    return {name: _Diagram(blueprint, one).file(kind) for name, one in circuits.items() if one}


class _Diagram:
    def __init__(self, blueprint: Blueprint, circuit: Circuit) -> None:
        self._blueprint, self._circuit, self._core = blueprint, circuit, blueprint.policy_core
        self._ends, self._products = self._readouts()
        ending = 0.5 + 0.065 * max(map(len, self._ends.values()), default=0)
        self._folds = _folded(self._columns(), _PAGE - ending)
        self._width = max(max(map(_length, self._folds)) + ending, 3.3)

    def file(self, kind: str) -> bytes:
        caption = textwrap.wrap(" ".join(self._caption()), int(self._width * 17))
        fold = self._circuit.wires * _PITCH + _BETWEEN_FOLDS
        height = len(self._folds) * fold + _LINE * len(caption) + 0.1

        def draw(figure: Figure) -> None:
            figure.set_layout_engine("none")
            axes = figure.add_axes((0, 0, 1, 1), xlim=(0, self._width), ylim=(height, 0))
            axes.set_axis_off()
            for index, columns in enumerate(self._folds):
                self._draw_fold(axes, columns, index * fold + 0.28, index)

        return figure_file(draw, (self._width, height), caption, kind)

    def _columns(self) -> list[_Column]:
        placed = columns_of(self._circuit.gates[:_MOST_GATES], self._circuit.wires)
        return [_Column(max(map(self._width_of, gates)), gates) for gates in placed]

    def _width_of(self, gate: Gate) -> float:
        lettering = max(0.22, 0.085 * len(_name(gate)), 0.043 * len(self._angles(gate)))
        return 0.1 + lettering if _has_box(gate) else 0.15

    def _draw_fold(self, axes: Axes, columns: list[_Column], top: float, index: int) -> None:
        is_last, end = index == len(self._folds) - 1, _length(columns)
        for wire in range(self._circuit.wires):
            y = top + wire * _PITCH
            axes.plot([_MARGIN - _GAP, end], [y, y], color="black", lw=0.7, zorder=0)
            _write(axes, _MARGIN - 1.5 * _GAP, y, "⋯" if index else "|0⟩", 8, "right")
            _write(axes, 0.04, y, str(wire), 6, "left", "0.4")
            if not is_last or len(self._circuit.gates) > _MOST_GATES:
                _write(axes, end + _GAP / 2, y, "⋯", 8, "left")
            elif wire in self._ends:
                _box(axes, end + 0.17, y, y, 0.34, "0.92")
                mean = self._circuit.readout.replace("z", "Z")
                is_mean = self._core and not self._products
                _write(axes, end + 0.17, y, f"⟨{mean}⟩" if is_mean else mean, 8)
                _write(axes, end + 0.4, y, self._ends[wire], 7, "left")
        x = _MARGIN
        for column in columns:
            for gate in column.gates:
                ys = [top + wire * _PITCH for wire in gate.wires]
                self._draw_gate(axes, gate, x + column.width / 2, ys, column.width)
            x += column.width + _GAP

    def _draw_gate(self, axes: Axes, gate: Gate, x: float, ys: list[float], width: float) -> None:
        is_apart = max(gate.wires) - min(gate.wires) >= len(gate.wires)
        spans = [(y, y) for y in ys] if is_apart else [(min(ys), max(ys))]
        if gate.name in _CONTROLLED or is_apart:
            axes.plot([x, x], [ys[0], ys[1]], color="black", lw=0.7, zorder=0)
        if gate.name in _CONTROLLED:
            spans = [(ys[1], ys[1])] * _has_box(gate)
            for y in ys if gate.name == "CZ" else ys[:1]:
                axes.add_patch(Circle((x, y), 0.035, fc="black", lw=0))
        if gate.name == "CNOT":
            axes.add_patch(Circle((x, ys[1]), 0.07, fill=False, ec="black", lw=0.7))
            axes.plot([x, x], [ys[1] - 0.07, ys[1] + 0.07], color="black", lw=0.7)
        for top, bottom in spans:
            _box(axes, x, top, bottom, width, _FILLS[role_of(gate)])
            y, angles = (top + bottom) / 2, self._angles(gate)
            _write(axes, x, y - 0.06 * bool(angles), _name(gate), 8)
            _write(axes, x, y + 0.075, angles, 6.5)

    def _angles(self, gate: Gate) -> str:
        names, first = [*map(self._angle, gate.angles)], next(iter(gate.angles), None)
        is_run = isinstance(first, Weight) and gate.angles == tuple(
            Weight(first.index + step) for step in range(len(names))
        )
        if len(names) > 2 and (is_run or gate.name == "AmplitudeEmbedding"):
            return f"{names[0]}…{names[-1]}"
        return ", ".join(names)

    def _angle(self, angle: Angle) -> str:
        if isinstance(angle, Input):
            assert self._core
            return f"z{angle.index % self._core.input_shape[1]}".translate(_SUBSCRIPTS)
        if isinstance(angle, Weight):
            factor = {1: "", -1: "−"}.get(angle.factor, _constant(angle.factor))  # type: ignore[call-overload]
            return f"{factor}θ{str(angle.index).translate(_SUBSCRIPTS)}"
        return _constant(angle)

    def _readouts(self) -> tuple[dict[int, str], list[str]]:
        """What stands after each wire that is read, and the products that have no wire each."""
        blueprint, core = self._blueprint, self._core
        read = used_readouts(blueprint, self._circuit) if core else self._circuit.readout_wires
        names = [""] * len(read)
        is_direct = core and core.is_per_output and not blueprint.settings.memory.is_lstm
        if is_direct and len(read) == blueprint.outputs:
            names = [*map(_shown, blueprint.task.own_action_names)]
        wires = [wire for own in read for wire in own]
        if len(set(wires)) == len(wires) == len(read):
            return dict(zip(wires, names, strict=True)), []
        products = ["".join(f"Z{wire}" for wire in own).translate(_SUBSCRIPTS) for own in read]
        pairs = zip(products, names, strict=True)
        return dict.fromkeys(wires, ""), [f"⟨{own}⟩ {name}".strip() for own, name in pairs]

    def _caption(self) -> list[str]:
        circuit, blueprint, memory = self._circuit, self._blueprint, self._blueprint.settings.memory
        angles = {"reservoir": "fixed at random", "fastweights": "set by a slow network"}
        meanings = ["z: the angle from a latent value"] * bool(circuit.num_inputs)
        if circuit.num_amplitudes:
            meanings = ["z: a latent value"]
        meanings += [f"θ: {angles.get(memory.type, 'trained')}"] * bool(circuit.num_weights)
        meanings += [
            ":\N{NO-BREAK SPACE}".join(own)
            for name, own in _NAMES.items()
            if own[1] and name in circuit.gate_counts
        ]
        sentences = ["; ".join(meanings) + "."] * bool(meanings)
        if self._products:
            sentences.append(f"Readouts: {', '.join(self._products)}.")
        if memory.is_lstm:
            first = f"z{blueprint.latent}".translate(_SUBSCRIPTS)
            sentences.append(
                f"The cell has five such circuits; its hidden values start at {first}."
            )
        if blueprint.task.agents:
            sentences.append("Each actor has its own angles.")
        if not self._core:
            sentences.append("The basis probabilities give the weights of a classical policy.")
        if (left_out := len(circuit.gates) - _MOST_GATES) > 0:
            sentences.append(f"Left out: {counted(left_out, 'more gate')}.")
        return sentences


def _folded(columns: list[_Column], room: float) -> list[list[_Column]]:
    """As few folds as fit in `room`, and as alike in length as that allows."""

    def within(length: float) -> list[list[_Column]]:
        folds: list[list[_Column]] = [[]]
        for column in columns:
            if folds[-1] and _length([*folds[-1], column]) > length:
                folds.append([])
            folds[-1].append(column)
        return folds

    fewest = len(within(room))
    tries = (within(room * percent / 100) for percent in (*range(50, 100, 2), 100))
    return next(folds for folds in tries if len(folds) == fewest)


def _name(gate: Gate) -> str:
    name = _NAMES.get(gate.name, [gate.name])[0]
    # A beamsplitter is not the same from either side.
    is_reversed = gate.name == "Beamsplitter" and gate.wires[0] > gate.wires[1]
    return f"{name} {gate.wires[0]},{gate.wires[1]}" if is_reversed else name


def _length(columns: list[_Column]) -> float:
    return _MARGIN + sum(column.width + _GAP for column in columns)


def _has_box(gate: Gate) -> bool:
    return gate.name not in ("CNOT", "CZ")


def _constant(value: float) -> str:
    sign = "−" * (value < 0)
    for text, known in (("π", math.pi), ("π/2", math.pi / 2), ("π/4", math.pi / 4)):
        if math.isclose(abs(value), known):
            return sign + text
    return f"{sign}{abs(value):.3g}"


def _shown(name: str) -> str:
    """XML cannot hold control characters."""
    name = "".join(mark if mark.isprintable() else " " for mark in name)
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"


def _box(axes: Axes, x: float, top: float, bottom: float, width: float, fill: str) -> None:
    corner, height = (x - width / 2, top - _BOX_HEIGHT / 2), bottom - top + _BOX_HEIGHT
    axes.add_patch(Rectangle(corner, width, height, fc=fill, ec="black", lw=0.7))


def _write(
    axes: Axes, x: float, y: float, text: str, size: float, side: str = "center", ink: str = "black"
) -> None:
    if text:
        axes.text(x, y, text, size=size, ha=side, va="center_baseline", color=ink)
