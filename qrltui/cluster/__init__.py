"""Training groups of runs on Ray. Only the driver and the nodes import Ray."""
