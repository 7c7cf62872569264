import pytest

from qrltui.envs import trust


@pytest.fixture(autouse=True)
def trusting_user():
    """These tests name their own modules, below the commands that would take that as trust."""
    with trust.asking(trust.User(agrees=lambda code: True)):
        yield
