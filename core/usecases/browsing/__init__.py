"""Reading beyond the stored patches: whole files as a round judged them, and the person's edits since."""
