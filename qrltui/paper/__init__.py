"""The experiments of arXiv:2410.18284: importing the authors' results, and running them again."""
