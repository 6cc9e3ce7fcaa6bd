"""A tour that needs no account: a small repository, and a reviewer that follows a script.

`story` holds the texts, `workspace` sets up a temporary repository and store, `reviewer` stands in for an agent, and
`dashboard` adds a line of advice to the usual dashboard.
"""
