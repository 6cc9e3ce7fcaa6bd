"""Putting a session into words, and into the formats that other tools read: JSON, Markdown and SARIF."""
