"""The exact tree or plan that a round judges, taken without changing a byte of the repository."""
