"""What has been released, and so may be added to but never removed, renamed or changed.

For a new release:

    python -m tests.released.rewrite            # adds what is new to pins/
    python -m tests.released.write_store NAME   # adds a store to stores/. Never edit those that are there
"""
