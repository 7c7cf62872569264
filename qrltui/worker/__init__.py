"""The worker: the one place where training meets run folders."""
