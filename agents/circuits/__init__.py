"""Circuits as data, and the simulators that run them."""
