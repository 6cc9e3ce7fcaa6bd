"""Finding the code that a reviewer quoted, and putting its suggested replacement there. It does no I/O.

Models miscopy code, so the search forgives any difference of form. It never forgives a different
word, because that could be an invention. Start at `lookup.check` or `replacement.edit_for_finding`.
Throughout this package, the file name None means the plan under review.
"""
