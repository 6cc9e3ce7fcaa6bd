"""All of the CSS."""
