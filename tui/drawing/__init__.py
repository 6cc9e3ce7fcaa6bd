"""Turning text into styled lines. Nothing here knows a widget, and all that comes out is inert."""
