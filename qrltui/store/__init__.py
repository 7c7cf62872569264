"""Run folders: the only interface between training and everything else."""
