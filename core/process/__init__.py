"""Running other programs so that none is left behind. It knows no agent."""
