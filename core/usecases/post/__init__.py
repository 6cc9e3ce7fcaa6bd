"""Posting a round on a pull request: one step prepares what a person approves, and the next sends just that."""
