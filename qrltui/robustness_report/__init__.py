"""A trained agent's return against shots and against noise."""

from .api import robustness

__all__ = ["robustness"]
