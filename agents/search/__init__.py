"""Searching for a circuit: the spaces of candidates, and the means to try them."""
