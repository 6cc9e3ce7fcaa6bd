"""Recognising secrets.

`files` decides which files hold secrets, and `matching` finds known secrets in outgoing text. Both use
`values`, which judges a setting by its name and shape, and `tokens`, which knows providers' formats.
"""
