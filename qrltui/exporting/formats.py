"""The formats, and which agents each applies to. Reading this imports none of their libraries."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..agents.blueprint import Blueprint
from .pieces import policy_circuit
from .source import Source


@dataclass(frozen=True)
class Format:
    file: str
    """Its name within a folder."""
    description: str
    suffixes: tuple[str, ...] = ()
    """Those that stand for it in the name of an output file."""


FORMATS = {
    "qasm3": Format(
        "circuit.qasm", "OpenQASM 3, with the latent values as inputs", (".qasm", ".qasm3")
    ),
    "qasm2": Format("observation.qasm", "OpenQASM 2, for one observation", (".qasm2",)),
    "blackbird": Format("observation.xbb", "Blackbird, for one observation", (".xbb",)),
    "script": Format("agent.py", "The whole agent, to run without qrltui", (".py",)),
    "svg": Format("circuit.svg", "The circuit as an SVG figure", (".svg",)),
    "pdf": Format("circuit.pdf", "The circuit as a PDF figure", (".pdf",)),
    "gif": Format("episode.gif", "An episode as an animation", (".gif",)),
    "csv": Format("returns.csv", "Each episode's return, and its moving mean", (".csv",)),
    "losses": Format("losses.csv", "The learner's losses and other metrics, as CSV"),
    "tensorboard": Format("tensorboard", "Returns and losses as TensorBoard events"),
}
OF_ONE_OBSERVATION = ("qasm2", "blackbird")
OF_WEIGHTS = ("qasm3", "qasm2", "blackbird", "script", "gif")


def why_not(name: str, blueprint: Blueprint) -> str:
    """Why this agent cannot have the format; empty if it can."""
    circuit = policy_circuit(blueprint)
    if name not in ("qasm3", "qasm2", "blackbird", "svg", "pdf"):
        return ""
    if circuit is None:
        return "a classical policy has no circuit. Use script."
    if name in OF_ONE_OBSERVATION and blueprint.cell:
        others = "script" if circuit.is_photonic else "qasm3 or script"
        return f"with memory, one observation does not fix the angles. Use {others}."
    if name.startswith("qasm") and circuit.is_photonic:
        return "OpenQASM is for qubits, and this circuit is photonic. Use blackbird or script."
    if name == "blackbird" and not circuit.is_photonic:
        return "Blackbird is for photonic circuits, and this one has qubits. Use qasm3 or qasm2."
    return ""


def contents(name: str, source: Source) -> Mapping[str, str | bytes]:
    """The format's files, by what tells them apart. That is empty if there is only one."""
    match name:
        case "qasm3" | "qasm2":
            from .qasm import qasm2, qasm3

            return qasm3(source) if name == "qasm3" else qasm2(source)
        case "blackbird":
            from .blackbird import blackbird

            return blackbird(source)
        case "script":
            from .script import script

            return {"": script(source)}
        case "svg" | "pdf":
            from .diagram import diagrams

            return diagrams(source, name)
        case "gif":
            from .animation import gif

            return {"": gif(source)}
        case "csv" | "losses":
            from .curves import losses_csv, returns_csv

            return {"": returns_csv(source) if name == "csv" else losses_csv(source)}
    from .events import event_files

    return event_files(source)
