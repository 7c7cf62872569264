"""A plain reading of the figures. Its limits are rules of thumb: see docs/diagnose.md."""

from collections.abc import Iterator
from typing import NamedTuple

from ..agents.born import RULES
from ..text import counted
from .results import Diagnosis, Reading, Verdict
from .subject import Subject

# On the steepest angle's slope. A fully scrambled state of n qubits has about 2^(−(n + 1)/2).
SHALLOW, FLAT = 0.06, 0.025
# Among steeper surroundings, a start needs only this much.
_LEVEL = 1e-3
# On the change of the readouts from one input to another.
_FAINT, _NOTHING = 0.005, 1e-5
_CERTAIN = 0.99
# A variance that loses this many powers of two with each wire falls exponentially.
_FALLING = -0.5

# From the worst to the best.
SUMMARIES: dict[Verdict, str] = {
    "blind": "This circuit cannot learn a policy: its inputs do not change its readouts.",
    "flat": "This circuit starts on a plateau, where its angles hardly matter.",
    "doubtful": "This circuit may train slowly, or not at all.",
    "trainable": "Nothing measured here keeps this circuit from training.",
}


class _Finding(NamedTuple):
    reason: str
    verdict: Verdict = "trainable"
    remedy: str = ""


def read(found: Diagnosis, subject: Subject) -> Reading:
    """The verdict rests on the circuit's own size, at the angles that training starts from."""
    order = list(SUMMARIES)
    checks = (_start, _inputs, _policy, _truncation, _training, _growth, _dead_angles)
    findings = [finding for check in checks for finding in check(found, subject)]
    findings.sort(key=lambda finding: order.index(finding.verdict))
    return Reading(
        verdict=findings[0].verdict,
        summary=SUMMARIES[findings[0].verdict],
        reasons=[finding.reason for finding in findings],
        remedies=list(dict.fromkeys(finding.remedy for finding in findings if finding.remedy)),
    )


def _start(found: Diagnosis, subject: Subject) -> Iterator[_Finding]:
    assert found.own
    first, uniform = (found.own.gradients[kind].steepest for kind in ("initial", "uniform"))
    has_gradient = subject.plan.config.method.has_gradient
    reason = (
        f"At the initial angles the steepest one moves a readout by {first:.2g} a radian "
        f"({uniform:.2g} at uniform angles). Under {SHALLOW} is shallow, and under {FLAT} flat."
    )
    if "circuit" in subject.plan.blueprint.held_groups:
        yield _Finding(
            f"A reservoir's angles never change, so their slope ({first:.2g}) is not judged."
        )
    elif first >= SHALLOW:
        yield _Finding(reason)
    elif uniform >= SHALLOW and (first >= _LEVEL or not has_gradient):
        yield _Finding(f"{reason} So only the start itself is level, and steps lead away from it.")
    elif uniform >= SHALLOW:
        remedy = "Start from wider angles: raise circuit.initial_spread."
        yield _Finding(reason, "flat" if first < _NOTHING else "doubtful", remedy)
    else:
        verdict: Verdict = "flat" if first < FLAT else "doubtful"
        yield _Finding(reason, verdict, _plateau_remedy(found, subject))
    if not has_gradient:
        yield _Finding("Evolution takes no gradient, but its mutations meet the same slopes.")


def _plateau_remedy(found: Diagnosis, subject: Subject) -> str:
    assert found.own
    core, own = subject.core, found.own
    scans = [(found.depths, "layers", own.layers), (found.widths, "wires", own.wires)]
    ways = []
    for points, size, own_size in scans:
        steep = [p for p in points if p.is_true and p.gradients["initial"].steepest >= SHALLOW]
        if smaller := [p for p in steep if getattr(p, size) < (own_size or 0)]:
            noun = "layer" if size == "layers" else "mode" if found.is_photonic else "qubit"
            slope = smaller[-1].gradients["initial"].steepest
            ways.append(f"use {counted(getattr(smaller[-1], size), noun)} (slope {slope:.2g})")
    ways = ways or ["use fewer wires or layers"]
    if core.settings.initial_spread > 1:
        ways.append("start near 0, with circuit.initial_angles=normal and initial_spread=0.1")
    if core.settings.head == "parity":
        ways.append("use circuit.head=contiguous")
    elif core.settings.readouts and max(map(len, core.circuit.readout_wires)) > 2:
        ways.append("read single qubits, by unsetting circuit.readouts")
    return f"Try one of these: {'; '.join(ways)}."


def _inputs(found: Diagnosis, subject: Subject) -> Iterator[_Finding]:
    assert found.reach
    if not found.reach.latent:
        yield _Finding("The circuit takes no input, by design.")
        return
    reach, effect = found.reach, found.reach.input_effect["initial"]
    remedy = (
        "Encode with a gate that moves the state before a readout, such as RY. RZ alone only "
        "turns the phase of |0⟩."
    )
    if reach.input_effect["uniform"] < _NOTHING:
        yield _Finding(
            "No input changed a readout, at any angles that were drawn.", "blind", remedy
        )
        return
    reason = f"From one input to another, the readouts first change by {effect:.2g}."
    if effect >= _FAINT:
        yield _Finding(reason)
    else:
        is_start = reach.input_effect["uniform"] >= _FAINT
        advice = "Raise circuit.initial_spread." if is_start else "Raise circuit.input_scale."
        yield _Finding(f"{reason} It starts almost blind.", "doubtful", advice)
    if unseen := reach.unseen_latent:
        reason = (
            f"{len(unseen)} of the {reach.latent} latent values never reached a readout: "
            f"{_listed(unseen)}."
        )
        # An encoder can learn to use the other values. An observation cannot.
        is_lost = not any(coder.encoder.weight_shapes for coder in subject.plan.blueprint.coders)
        advice = "Add layers, or read every wire with circuit.head=linear."
        yield _Finding(reason, "doubtful" if is_lost else "trainable", advice * is_lost)


def _policy(found: Diagnosis, subject: Subject) -> Iterator[_Finding]:
    assert found.reach
    certainty = found.reach.certainty.get("initial", 0)
    is_drawn = (
        subject.stand_in.has_own_policy and subject.plan.blueprint.output_kind == "probabilities"
    )
    if is_drawn and certainty > _CERTAIN:
        reason = (
            f"The first policy gives its likeliest action {certainty:.1%}, so it hardly explores."
        )
        is_born = subject.core.settings.head in RULES
        remedy = "Raise circuit.initial_spread." if is_born else "Lower circuit.initial_scale."
        yield _Finding(reason, "doubtful", remedy)


def _truncation(found: Diagnosis, subject: Subject) -> Iterator[_Finding]:
    if found.own and not found.own.is_true:
        reason = (
            f"Cutoff {found.own.cutoff} kept only {found.own.kept_norm:.3f} of the norm, so these "
            "figures are those of a truncated circuit."
        )
        remedy = "Raise circuit.cutoff, or lower circuit.squeezing, input_scale or initial_spread."
        yield _Finding(reason, "doubtful", remedy)


def _training(found: Diagnosis, subject: Subject) -> Iterator[_Finding]:
    assert found.own and found.reach
    if trained := found.own.gradients.get("trained"):
        effect = f", and inputs change the readouts by {found.reach.input_effect['trained']:.2g}"
        slope = f"At the trained weights the steepest slope is {trained.steepest:.2g}"
        yield _Finding(f"{slope}{effect * bool(found.reach.latent)}.")


def _growth(found: Diagnosis, subject: Subject) -> Iterator[_Finding]:
    slopes = found.slopes["widths"]
    uniform, first = (slopes[kind]["partial_variance"] for kind in ("uniform", "initial"))
    if uniform is None or first is None or len(found.widths) < 3:
        return
    span = f"From {found.widths[0].wires} to {found.widths[-1].wires}"
    wire = "mode" if found.is_photonic else "qubit"
    warning = " A much wider one would start on a plateau, if that goes on." * (first < _FALLING)
    yield _Finding(
        f"{span} {wire}s, each {wire} multiplies the variance by {2**first:.2f} at the initial "
        f"angles, and by {2**uniform:.2f} at uniform ones.{warning}"
    )


def _dead_angles(found: Diagnosis, subject: Subject) -> Iterator[_Finding]:
    assert found.own and found.reach
    if dead := found.reach.dead_angles:
        yield _Finding(f"{len(dead)} of the {found.own.angles} angles never got a gradient.")


def _listed(indices: list[int]) -> str:
    return ", ".join(map(str, indices[:8])) + ", …" * (len(indices) > 8)
