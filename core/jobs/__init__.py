"""What a worker process does. `runner.py` runs a turn's job, and each kind of job has its own module.

These types describe the work, from the largest to the smallest:

- A `Turn` is the stored record of one run of a job. `TurnContext` is the worker's handle on that
  record: a job reports its progress and stores its result through it.
- A `Caller` gets one usable answer from one agent, in at most two calls. It is also the `Host` to
  which the agent's driver reports during a call.
- A `Request` is the input of one call.

A review turn needs one answer for each reviewer and each part of the patch, and each of those is a
reading. Its `Assignment` says what to read, and the turn's `ReadingProgress` shows how far it has come.
"""
