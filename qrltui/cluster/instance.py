"""Starting a local Ray instance that talks to nobody else, or joining a cluster.

Ray reads its variables once, so nothing may import it before `isolate` or `connected` has run.
"""

import logging
import os
import secrets
import socket
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from typing import Any
from unittest.mock import patch

from ..envs.errors import InputError
from ..machine import cores
from .scratch import scratch_folder

_QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Despite its name this holds on Linux too. Ray then takes 127.0.0.1 as its address and listens
    # only there, where it would have found its address by a route to a public name server.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}
NODE_OPTIONS: dict[str, Any] = {
    "include_dashboard": False,
    # Otherwise, where it suspects a TPU, Ray asks Google's metadata server.
    "resources": {"TPU": 0},
    "object_store_memory": 500_000_000,
}
_SECONDS_TO_ANSWER = 10


def isolate() -> None:
    """Set this process's variables for an instance of its own, with a token that only it knows."""
    for name in [name for name in os.environ if name.startswith("RAY_")]:
        del os.environ[name]
    os.environ.update(_QUIET, RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex(32))
    # By default workers yield to every other process, and so starve on a busy server.
    os.environ["RAY_worker_niceness"] = "0"  # noqa: SIM112


@contextmanager
def without_services() -> Iterator[None]:
    """Heads that start in this block have no dashboard process and no autoscaler.

    Even with the dashboard and usage statistics off, the former asks the metadata addresses of
    three clouds where it runs, and no option prevents that. If Ray renames these methods, this
    raises, and nothing starts.
    """
    from ray._private.node import Node

    with patch.object(Node, "start_api_server"), patch.object(Node, "start_monitor"):
        yield


@contextmanager
def connected(address: str, wants_gpus: bool) -> Iterator[None]:
    """To the cluster at `address`, or else to a new instance, which ends with this process."""
    if address:
        os.environ.update(_QUIET)
        _knock(address)
    else:
        isolate()
    import ray

    with scratch_folder(for_sockets=True) as folder:
        options: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
        if not address:
            options |= NODE_OPTIONS | {"num_cpus": cores(), "_temp_dir": str(folder)}
            options["num_gpus"] = None if wants_gpus else 0
        try:
            # Ray puts the current folder on every worker's path, where it would shadow modules.
            with chdir(folder), without_services():
                ray.init(address or "local", **options)
        except Exception as error:  # Ray has no family of errors for this.
            place = f"join the Ray cluster at {address}" if address else "start Ray"
            raise InputError(f"cannot {place}: {' '.join(str(error).split())[:600]}") from None
        try:
            yield
        finally:
            ray.shutdown()


def _knock(address: str) -> None:
    """Ray itself would try a wrong address for minutes."""
    if address == "auto":
        return
    host, _, port = address.rpartition(":")
    try:
        socket.create_connection((host.strip("[]"), int(port)), _SECONDS_TO_ANSWER).close()
    except (OSError, OverflowError, UnicodeError) as error:
        reason = f"nothing answers at {address} ({error}). Give the address of a running head."
        raise InputError(reason, "--address") from None
