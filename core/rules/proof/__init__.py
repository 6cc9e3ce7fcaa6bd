"""The rules of proof: what a run shows, which runs are due, and how they are put into words."""
