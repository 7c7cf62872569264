"""A trained agent's return against shots and against noise."""
