"""Searches over settings. Nothing here loads a numerical framework."""
