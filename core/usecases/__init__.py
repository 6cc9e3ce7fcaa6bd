"""The use cases, one module each. They gather facts from the floors below, and leave the deciding to the rules."""
