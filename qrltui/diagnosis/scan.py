"""A whole diagnosis, circuit by circuit. The engine loads only after the input has been checked."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from ..agents.blueprint import Blueprint
from ..agents.circuits.circuit import Circuit
from ..agents.settings import TRUE_NORM
from ..agents.startup import choose_engine
from ..conditions import unusual_conditions
from ..envs.errors import InputError
from ..machine import cores
from ..text import counted
from .budget import check_bearable, default_draws, is_quick, rows_per_pass
from .options import Options
from .policy import policy_of
from .reading import read
from .results import Diagnosis, Point
from .subject import Subject
from .variants import core_of, resized, two_design

Result = TypeVar("Result")
# By whether the circuit is photonic. Each size costs a compile.
_WIDTHS = {False: (2, 4, 6, 8, 10), True: (2, 3, 4)}
_DEPTHS = {False: (1, 4, 8, 16), True: (1, 2, 4)}
_TWO_DESIGN_WIDTHS = (4, 6, 8, 10)


def diagnose(subject: Subject, options: Options) -> Iterator[Diagnosis]:
    """Yields the one Diagnosis each time that it has grown. The reading comes first."""
    plan, own = subject.plan, subject.core.circuit
    if own.is_photonic and options.actions and not options.two_design:
        raise InputError("Born policies read qubits, and this circuit is photonic.", "actions")
    found = Diagnosis(
        name=subject.name,
        examined=_examined(subject),
        is_photonic=own.is_photonic,
        seed=plan.config.run.seed,
        notes=_first_notes(subject),
        floor=options.floor,
    )
    _check_fits(subject, options, own)
    variants = _variants(subject, options, found.notes)
    designs = _two_design_widths(subject, options, found.notes)
    found.circuits = 1 + len(variants) + len(designs)
    yield found

    choose_engine(plan.config.run.engine)
    from .measuring import Meter

    meter, pool = Meter(subject, options), ThreadPoolExecutor(cores())

    def begun(measure: Callable[[], Result], circuit: Circuit) -> Callable[[], Result]:
        """Compiling is most of a small circuit's time, so spare cores begin on those at once.

        The others wait for their turn: one may fill the memory, and a thread cannot be stopped.
        """
        is_small = not options.draws and is_quick(circuit, plan.config.circuit.cutoff)
        return pool.submit(measure).result if is_small else measure

    try:
        own_point, *points = map(meter.prepared, [subject.stand_in.blueprint, *variants])
        points = list(map(begun, points, (core_of(one).circuit for one in variants)))
        design_points = [
            begun(partial(meter.two_design_point, wires), two_design(wires).circuit)
            for wires in designs
        ]
        for measure in [own_point, *points]:
            point, born = measure()
            if found.own is None:
                found.own = point
                found.reach, found.fisher = meter.inside(point)
            _file(found, point, born)
            found.reading, found.measured = read(found, subject), found.measured + 1
            yield found
        for design_point in design_points:
            found.two_design.append(design_point())
            found.measured += 1
            yield found
    finally:
        pool.shutdown(cancel_futures=True)


def _file(found: Diagnosis, point: Point, born: Point | None) -> None:
    assert found.own
    if point.layers == found.own.layers:
        found.widths = sorted([*found.widths, point], key=lambda one: one.wires)
        found.born = sorted(filter(None, [*found.born, born]), key=lambda one: one.wires)
    if point.layers and point.wires == found.own.wires:
        found.depths = sorted([*found.depths, point], key=lambda one: one.layers or 0)
    if not point.is_true:
        found.notes.append(
            f"{_size(point.wires, point.layers, True)} kept {point.kept_norm:.3f} of the norm at "
            f"cutoff {point.cutoff}. That is under {TRUE_NORM}, so no chart or slope counts it."
        )


def _variants(subject: Subject, options: Options, notes: list[str]) -> list[Blueprint]:
    """The other sizes. One that was asked for and cannot be had gets a note."""
    blueprint, cutoff = subject.stand_in.blueprint, subject.plan.config.circuit.cutoff
    own, layers = subject.core.circuit, blueprint.settings.circuit.layers
    if not subject.stand_in.is_scalable:
        notes.append("These gates have one size, so width and depth are not scanned.")
        return []
    widths = _WIDTHS[own.is_photonic] if options.widths is None else options.widths
    depths = _DEPTHS[own.is_photonic] if options.depths is None else options.depths
    sizes = {(int(wires), layers): options.widths is not None for wires in sorted(widths)}
    sizes |= {(own.wires, int(depth)): options.depths is not None for depth in sorted(depths)}
    sizes.pop((own.wires, layers), None)
    variants = []
    for (wires, depth), was_asked in sizes.items():
        try:
            variant = resized(blueprint, wires, depth)
            circuit = core_of(variant).circuit
            if not (was_asked or is_quick(circuit, cutoff)):
                raise InputError("it is slow, so it is measured only if named.", "draws")
            _check_fits(subject, options, circuit)
            variants.append(variant)
        except InputError as error:
            if was_asked or error.key in ("run.memory_gb", "draws"):
                notes.append(_left_out(_size(wires, depth, own.is_photonic), error))
    return variants


def _two_design_widths(subject: Subject, options: Options, notes: list[str]) -> list[int]:
    widths = []
    for wires in sorted(set(options.widths or _TWO_DESIGN_WIDTHS)) if options.two_design else ():
        try:
            if wires < 2 or 2**wires < (options.actions or 2):
                raise InputError("there are too few qubits.")
            _check_fits(subject, options, two_design(wires).circuit)
            widths.append(int(wires))
        except InputError as error:
            notes.append(_left_out(f"the two-design on {counted(wires, 'qubit')}", error))
    return widths


def _check_fits(subject: Subject, options: Options, circuit: Circuit) -> None:
    cutoff = subject.plan.config.circuit.cutoff
    if not options.draws:
        check_bearable(circuit, cutoff)
    rows_per_pass(subject.plan, circuit, cutoff, options.draws or default_draws(circuit, cutoff))


def _left_out(what: str, error: InputError) -> str:
    """The error's remedy is for training, so only its cause is kept."""
    return f"Left out {what}: {error.reason.split('. ')[0].rstrip('.')}."


def _size(wires: int, layers: int | None, is_photonic: bool) -> str:
    depth = f" and {counted(layers, 'layer')}" if layers else ""
    return counted(wires, "mode" if is_photonic else "qubit") + depth


def _examined(subject: Subject) -> str:
    circuit, chosen = subject.core.circuit, subject.core.settings
    size = _size(circuit.wires, None if chosen.gates else chosen.layers, circuit.is_photonic)
    is_named = circuit.num_inputs and not (chosen.gates or circuit.is_photonic)
    facts = [
        size,
        *[f"ansatz {chosen.ansatz}"] * bool(is_named),
        counted(circuit.num_weights, "angle"),
    ]
    return f"{subject.stand_in.what}, from {subject.origin}: {', '.join(facts)}."


def _first_notes(subject: Subject) -> list[str]:
    circuit, trained, plain = subject.core.circuit, subject.trained, subject.stand_in
    notes = [plain.note, policy_of(plain.blueprint)[1]]
    if circuit.num_inputs:
        is_recorded = trained and trained.latents is not None
        recorded = "; the trained weights get those that the run recorded" * bool(is_recorded)
        notes.append(f"Uniform random values stand in for the circuit's inputs{recorded}.")
    if circuit.is_photonic:
        notes.append("Uniform squeezing and displacement are at most 0.1, to fit the cutoff.")
    if unusual_conditions(subject.plan.config):
        notes.append("The exact circuit is measured, without its shots, noise or other simulator.")
    return list(filter(None, notes))
