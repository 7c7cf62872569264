"""Finite shots and noise, within the compiled step."""
