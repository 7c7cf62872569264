"""A circuit as wires and gates, folded to fit."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.text import Text

from ..agents.blueprint import Blueprint
from ..agents.circuits.circuit import Circuit, Gate, Input
from ..envs.canvas import Canvas, stacked
from ..plan import Plan
from ..text import counted
from .circuit_layout import columns_of, role_of
from .look import FAINT, wrapped
from .phrases import cell_phrase

_SHORT = {"Displacement": "D", "Squeezing": "S", "Beamsplitter": "BS", "Phaseshifter": "R"}
_SHORT |= {"Kerr": "K", "Hadamard": "H", "AmplitudeEmbedding": "Amp"}
_MARKS = {"CNOT": "●X", "CZ": "●●", "CRX": ("●", "RX"), "CU3": ("●", "U3")}
_READOUTS = {"z": "⟨Z⟩", "x": "⟨x⟩", "p": "⟨p⟩"}
_ENCODING, _TRAINED, _FIXED, _READ = "yellow", "cyan", "magenta", "green"
_COLOURS = {"encoding": _ENCODING, "trained": _TRAINED, "fixed": _FIXED, "readout": _READ}
_MOST_GATES = 1500


@dataclass
class _Column:
    """Gates of one kind, side by side."""

    role: str
    labels: dict[int, str]

    @property
    def width(self) -> int:
        return max(map(len, self.labels.values())) + 1


def circuit_diagram(circuit: Circuit, width: int, actions: Sequence[str] = ()) -> Text:
    """One line for each wire, continued below where it is wider than `width`."""
    placed = columns_of(circuit.gates[:_MOST_GATES], circuit.wires)
    columns = [_column(gates, circuit.wires) for gates in placed]
    left_out = len(circuit.gates) - _MOST_GATES
    ends, products = _readouts(circuit, actions)
    if left_out <= 0:
        columns.append(_Column("readout", ends))
    margin = len(str(circuit.wires - 1)) + 2
    folds: list[list[_Column]] = [[]]
    for column in columns:
        if folds[-1] and margin + sum(c.width for c in folds[-1]) + column.width >= width:
            folds.append([])
        folds[-1].append(column)
    blocks = [_fold(fold, circuit.wires, margin) for fold in folds]
    if left_out > 0:
        blocks.append(Text(f"and {counted(left_out, 'more gate')}", "dim"))
    elif products:
        blocks.append(wrapped(Text("\n".join(products), _READ), width))
    return stacked(Text("\n\n").join(blocks))


def _readouts(circuit: Circuit, actions: Sequence[str]) -> tuple[dict[int, str], list[str]]:
    """How each wire ends, and lines for below where the readouts do not have a wire each."""
    # With too few readouts, none of them belongs to one action.
    names = actions if 0 < len(actions) <= circuit.num_readouts else [""] * circuit.num_readouts
    named = list(zip(circuit.readout_wires, names, strict=False))
    read = [wire for wires, _ in named for wire in wires]
    ends = dict.fromkeys(range(circuit.wires), "┤")
    if len(set(read)) == len(read) == len(named):
        mean = _READOUTS[circuit.readout]
        return ends | {wires[0]: f"┤{mean} {name}".rstrip() for wires, name in named}, []
    lines = [f"⟨{''.join(f'Z{w}' for w in wires)}⟩ {name}".rstrip() for wires, name in named]
    return ends | {wire: f"┤Z{wire}" for wire in read}, lines


def _column(gates: Sequence[Gate], wires: int) -> _Column:
    labels = {wire: label for gate in gates for wire, label in _labels(gate, wires).items()}
    return _Column(role_of(gates[0]), labels)


def _labels(gate: Gate, wires: int) -> dict[int, str]:
    """What to write on each wire that the gate touches or crosses."""
    name = _SHORT.get(gate.name, gate.name)
    inputs = [angle.index for angle in gate.angles if isinstance(angle, Input)]
    if gate.name == "AmplitudeEmbedding":
        name += f"(z0..z{inputs[-1]})" if len(inputs) > 1 else "(z0)"
    elif inputs:
        # Inputs past the last wire are further forms of the same latent values.
        name += f"({','.join(f'z{index % wires}' for index in inputs)})"
    if len(gate.wires) == 1:
        return {gate.wires[0]: name}
    names = dict(zip(gate.wires, _MARKS.get(name) or [name] * len(gate.wires), strict=True))
    top, bottom = min(gate.wires), max(gate.wires)
    between = {w: f"├{names[w]}" if w in names else "│" for w in range(top + 1, bottom)}
    return between | {top: f"╭{names[top]}", bottom: f"╰{names[bottom]}"}


def _fold(columns: list[_Column], wires: int, margin: int) -> Text:
    is_last = columns[-1].role == "readout"
    length = margin + sum(column.width for column in columns)
    canvas = Canvas(length + 1, wires)
    for wire in range(wires):
        canvas.write(0, wire, str(wire).rjust(margin - 2), "dim")
        end = length - columns[-1].width if is_last else length
        canvas.write(margin - 1, wire, "─" * (end - margin + 1) + ("" if is_last else "…"), FAINT)
    x = margin
    for column in columns:
        for wire, label in column.labels.items():
            canvas.write(x, wire, label, _COLOURS[column.role])
        x += column.width
    return canvas.text()


def circuit_summary(
    plan: Plan, width: int, kept_norm: float | None = None, found: Circuit | None = None
) -> Text:
    """The counts, the drawing and its key; for a classical policy, its layers.

    `found` is the circuit that is ahead in a search.
    """
    circuit = found or plan.blueprint.circuit
    if circuit is None:
        return wrapped(_network(plan.blueprint), width)
    facts = [
        counted(len(circuit.gates), "gate"),
        f"depth {circuit.depth}",
        counted(circuit.num_weights, "parameter"),
        *([] if kept_norm is None else [f"kept norm {kept_norm:.4f}"]),
    ]
    gates = [
        f"{count} {name}" + (f" ({_SHORT[name]})" if name in _SHORT else "")
        for name, count in circuit.gate_counts.items()
    ]
    key = Text.assemble(
        ("encoding", _ENCODING), "  ", ("trained", _TRAINED), "  ", ("fixed", _FIXED), "  "
    )
    key.append("readout", _READ).append("\n" + ", ".join(gates), "dim")
    blueprint, core = plan.blueprint, plan.blueprint.policy_core
    is_direct = core and core.is_per_output and not plan.config.memory.is_lstm
    diagram = circuit_diagram(circuit, width, plan.task.own_action_names if is_direct else ())
    role = [wrapped(Text(text, "dim"), width) for text in _role(blueprint, found is not None)]
    return stacked(
        wrapped(Text(", ".join(facts)), width), *role, diagram, Text(), wrapped(key, width)
    )


def _network(blueprint: Blueprint) -> Text:
    chosen, counts = blueprint.settings.circuit, blueprint.parameters
    sizes = (
        ["picture", *(f"conv {n}" for n in chosen.filters)]
        if blueprint.is_cnn
        else [str(blueprint.latent)]
    )
    if blueprint.cell:
        sizes.append(f"{cell_phrase(blueprint)} {blueprint.cell.outputs}")
    weights = counted(counts["policy"] + counts["memory"], "parameter")
    return Text.assemble(
        f"No circuit: a classical {chosen.activation} network with {weights}\n\n",
        (" → ".join([*sizes, *map(str, (*chosen.hidden, blueprint.outputs))]), _TRAINED),
    )


def _role(blueprint: Blueprint, is_found: bool) -> list[str]:
    """What the circuit is, where it is not simply the policy."""
    config, is_cell = blueprint.settings, bool(blueprint.policy_core)
    roles = {
        f"Each of the cell's five circuits; z{blueprint.latent} and up are the hidden values.": (
            is_cell and config.memory.is_lstm
        ),
        "Its angles are never trained.": is_cell and config.memory.type == "reservoir",
        "A slow network sets its angles at each step.": is_cell
        and config.memory.type == "fastweights",
        "Its basis probabilities give the policy's weights.": config.circuit.generates,
        "Just an example of the search's candidates.": blueprint.structure and not is_found,
        "Each actor has such a circuit.": blueprint.task.agents,
    }
    return [text for text, applies in roles.items() if applies]
