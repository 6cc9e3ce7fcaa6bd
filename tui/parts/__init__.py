"""Groups of widgets and actions that several screens of a session share."""
