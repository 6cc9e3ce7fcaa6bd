"""Merging three competing plans into one, and publishing it."""
