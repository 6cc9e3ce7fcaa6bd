"""A change as files, hunks and rows, with findings placed among them. Pure: no git, no store and no screen."""
