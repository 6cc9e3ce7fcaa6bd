"""What a worker does: one module for each kind of job in `records/job.py`, chosen in `runner.py`."""
