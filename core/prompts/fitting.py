"""Sharing a prompt's room among texts that may not all fit."""


def fair_length(lengths: list[int], room: int) -> int:
    """The greatest length to cut texts to, so that together they fit. Short ones stay whole.

    >>> fair_length([10, 500, 900], room=210)
    100
    """
    for index, length in enumerate(sorted(lengths)):
        share = room // (len(lengths) - index)
        if length > share:
            return max(0, share)
        room -= length
    return max(lengths, default=0)
