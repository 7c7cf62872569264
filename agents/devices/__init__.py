"""Running circuits on PennyLane's devices and on Piquasso."""
