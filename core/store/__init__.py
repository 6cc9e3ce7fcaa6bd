"""The store: one SQLite file that every process shares. `database.py` opens it, and the rest hold its queries."""
