import os
from pathlib import Path

import pytest

from qrltui.agents.startup import choose_engine

# Keras binds one engine to a process: KERAS_BACKEND=jax runs the same tests on JAX.
choose_engine(os.environ.get("KERAS_BACKEND", "tensorflow"))


@pytest.fixture(scope="session")
def published():
    """The authors' published agents, curves and experiment folders, which we do not ship."""
    beside_checkout = Path(__file__).parents[2] / "shared" / "published"
    folder = Path(os.environ.get("QRLTUI_PUBLISHED", beside_checkout))
    if not folder.is_dir():
        pytest.skip("the published data is absent; QRLTUI_PUBLISHED names its folder")
    return folder
