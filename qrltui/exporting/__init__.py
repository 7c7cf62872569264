"""Writing a run out, for other tools."""
