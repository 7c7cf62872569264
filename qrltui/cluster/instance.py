"""Starting a local Ray instance that talks to nobody else, or joining a cluster.

Ray reads its variables once, so nothing may import it before `isolate` or `connected` has run.
"""

import logging
import os
import secrets
import signal
import socket
from collections.abc import Iterator
from contextlib import chdir, contextmanager, nullcontext
from importlib.metadata import version
from typing import Any
from unittest.mock import DEFAULT, patch

from ..envs.errors import InputError
from ..machine import cores
from .scratch import scratch_folder

# Only private parts of Ray keep an instance to itself. Before naming another release here, read
# what its head starts, and run tests/qrltui/sweeps/test_on_ray.py.
CHECKED_RELEASE = "2.61"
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
    if not (installed := version("ray")).startswith(f"{CHECKED_RELEASE}."):
        raise InputError(
            f"a local instance is known to stay private only with Ray {CHECKED_RELEASE}, and "
            f"{installed} is installed. Install 'ray[tune]=={CHECKED_RELEASE}.*', or join a "
            "cluster of your own with --address."
        )
    for name in [name for name in os.environ if name.startswith("RAY_")]:
        del os.environ[name]
    os.environ.update(_QUIET, RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex(32))
    # By default workers yield to every other process, and so starve on a busy server.
    os.environ.update(RAY_worker_niceness="0")
    # These would go to a dashboard.
    os.environ.update(RAY_enable_metrics_collection="0", RAY_task_events_report_interval_ms="0")


@contextmanager
def without_services() -> Iterator[None]:
    """Heads that start in this block have no dashboard process, autoscaler or log forwarder.

    Even with the dashboard and usage statistics off, the first asks the metadata addresses of
    three clouds where it runs, and no option prevents that.
    """
    from ray._private.node import Node

    unwanted = ("start_api_server", "start_monitor", "start_log_monitor")
    with patch.multiple(Node, **dict.fromkeys(unwanted, DEFAULT)):
        yield


@contextmanager
def connected(address: str, wants_gpus: bool) -> Iterator[None]:
    """To the cluster at `address`, or else to a new instance, which ends with this process."""
    if address:
        os.environ.update(_QUIET)
        _knock(address)
    else:
        isolate()
        # A scheduler may warn every process of a job. Ray's inherit this, so the runs can save.
        signal.signal(signal.SIGUSR1, signal.SIG_IGN)
    import ray

    with scratch_folder(for_sockets=True) as folder:
        options: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
        if not address:
            options |= NODE_OPTIONS | {"num_cpus": cores(), "_temp_dir": str(folder)}
            options["num_gpus"] = None if wants_gpus else 0
        try:
            # Ray puts the current folder on every worker's path, where it would shadow modules.
            with chdir(folder), nullcontext() if address else without_services():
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
