"""The agent's circuits for one observation, so that every angle is a number."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from typing import NamedTuple

import numpy as np

from ..envs.errors import InputError
from ..envs.observations import Flattener
from ..store.files import Arrays
from . import classical_code as classical
from .code import defined
from .comments import number
from .flatten_code import flatten_code
from .pieces import Piece, pieces_of
from .source import Source

_MOST_LISTED = 16


class Placed(NamedTuple):
    name: str
    """What tells its file from the others'; empty if there are none."""
    actor: int
    weights: Arrays
    piece: Piece


def placed_pieces(source: Source) -> Iterator[Placed]:
    for actor, weights in enumerate(source.actors):
        for piece in pieces_of(source.blueprint, weights):
            words = [f"actor{actor}" * bool(source.task.agents), piece.name]
            yield Placed("-".join(filter(None, words)), actor, weights, piece)


def bound_inputs(source: Source) -> list[tuple[np.ndarray, list[str]]]:
    """For each actor, its circuit's inputs, and comments that say where they come from."""
    blueprint, core = source.blueprint, source.blueprint.policy_core
    if core is None:
        return [(np.zeros(0), [])] * source.task.actors
    flat, origin = _observation(source)
    scaling = classical.normalize_code(blueprint)
    encode = defined(classical.encode_code(blueprint), "encode")
    inputs = defined(classical.inputs_code(core, source.task), "circuit_inputs")
    found = []
    for x, weights in zip(np.split(flat, source.task.actors), source.actors, strict=True):
        z = encode(defined(scaling, "normalize")(x, weights) if scaling else x, weights)
        lines = [f"The angles are those for {origin}.", f"Observation, flat: {_listed(x)}"]
        found.append((inputs(z, weights), [*lines, f"Latent values: {_listed(z)}"]))
    return found


def _observation(source: Source) -> tuple[np.ndarray, str]:
    """Flat, and with where it is from."""
    if source.options.observation is not None:
        return _flat(source), "the observation that was given"
    if episode := source.recorded_episode():
        moment = len(episode.actions) // 2
        origin = f"observation {moment} of the episode recorded at step {episode.step:,}"
        return episode.observations[moment].astype(float), origin
    with closing(source.make_env()) as env:
        flatten = Flattener(env.observation_space, source.task.parts)
        first = flatten(env.reset(seed=source.seed)[0])
    return first, f"the first observation after reset(seed={source.seed})"


def _flat(source: Source) -> np.ndarray:
    given, env = source.options.observation, source.env
    flatten = defined(flatten_code(source), "flatten")
    names = source.task.agents
    if names and not (isinstance(given, Mapping) and set(map(str, given)) == set(names)):
        reason = f"a team takes a dict with an observation for each of {', '.join(names)}."
        raise InputError(reason, "observation")
    try:
        if not names:
            return np.asarray(flatten(given))
        by_name = {str(key): own for key, own in given.items()}
        return np.concatenate([flatten(by_name[str(agent)], agent) for agent in env.agents])
    except (ValueError, TypeError, KeyError, IndexError, OverflowError) as error:
        space = env.parallel.observation_space(env.agents[0]) if names else env.observation_space
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise InputError(f"{cause}. Give an observation of {space}.", "observation") from None


def _listed(values: np.ndarray) -> str:
    if len(values) > _MOST_LISTED:
        return f"{len(values):,} numbers"
    return f"[{', '.join(number(np.float32(value)) for value in values)}]"
