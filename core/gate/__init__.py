"""Whether the content at hand was accepted, and if it was not, what to do."""
