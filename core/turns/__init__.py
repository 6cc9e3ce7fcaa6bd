"""A turn: one background run of an agent, in any role, in a detached worker."""
