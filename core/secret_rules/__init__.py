"""Recognising secrets: which files hold one, which values are one, and where a text repeats one."""
