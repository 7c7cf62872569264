"""Drawings of environments, and the pieces that they share. `art` chooses among them."""
