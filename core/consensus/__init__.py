"""The texts of a consensus run: the brief that starts it, and its reports and plan."""
