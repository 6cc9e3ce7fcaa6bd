"""Pieces that several screens are composed of. Each brings its widgets and its handlers."""
