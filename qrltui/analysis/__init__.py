"""Comparing learning curves: reading them, statistics over seeds, tables and figures."""
