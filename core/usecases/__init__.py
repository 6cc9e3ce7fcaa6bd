"""What front ends call. A use case gathers facts from the layers below, and leaves the deciding to the rules.

`transactions.py` describes the steps that a use case takes to change a session.
"""
