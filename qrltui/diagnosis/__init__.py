"""Whether a circuit will train: its gradients, its Fisher spectrum, and a reading of both."""
