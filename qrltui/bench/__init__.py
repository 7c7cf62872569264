"""Timing training on this machine's engines and devices."""
