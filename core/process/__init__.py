"""Running other programs so that no process or temporary folder is left behind."""
