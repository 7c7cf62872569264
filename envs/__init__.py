"""Environments. Importing this package registers ours with Gymnasium."""

import gymnasium

from .catalogue import (
    BUILDER,
    CUED_MAZE,
    DRONES,
    ENVIRONMENTS,
    LAKE,
    MAZE,
    OFFLOADING,
    PO_CARTPOLE,
    PO_CARTPOLE_HARD,
    RADIO,
    RECALL,
)

__all__ = [
    "BUILDER",
    "CUED_MAZE",
    "DRONES",
    "LAKE",
    "MAZE",
    "OFFLOADING",
    "PO_CARTPOLE",
    "PO_CARTPOLE_HARD",
    "RADIO",
    "RECALL",
]

for _id, _entry in ENVIRONMENTS.items():
    if _entry.is_team:
        gymnasium.register(_id, f"{__name__}.team_making:make_team", kwargs={"env_id": _id})
    elif _entry.env:
        gymnasium.register(
            _id,
            f"{__name__}.{_entry.env}",
            max_episode_steps=_entry.max_steps,
            kwargs=dict(_entry.kwargs),
        )
