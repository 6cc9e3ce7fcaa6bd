"""The demo's three reports, and the plan that its scripted judge makes of them."""

REPORTS = {
    "bold": """\
# Feature: Keep orders readable while the shop is down

Mirror the shop in a local SQLite file, kept fresh by a background thread. Queue **every** write, charges too,
and replay the queue when the shop is back. Callers never see an outage.

About 600 lines, in `client/mirror.py`, `client/queue.py` and `client/sync.py`.
""",
    "critique": """\
# Where the mirror fails

1. **A replayed charge can bill twice.** `charge()` sends no idempotency key.
2. A queued charge reports success for money that was never taken.
3. The API has no change feed, so the thread must fetch every order, again and again.

Serving old orders does hold up, if the caller can tell that they are old.
""",
    "reducer": """\
# The least that works

Keep the last good answer of `orders()` in memory, and return it when a call fails. Let charges fail.

About 15 lines, in `client/http.py`. A file on disk is worth adding only if clients restart during outages.
""",
}

PLAN = """\
# Keep orders readable while the shop is down

## Summary
`orders()` falls back to its last good answer, and says how old that is. Charges are never queued.

## Architecture
`Client` keeps one cached answer in memory. `orders()` returns an `Orders` list with `fetched_at`.

## Steps
1. Add `Orders` in `client/cache.py` (20 lines).
2. Fall back to it in `client/http.py` (15 lines).

## Tests
- An outage after a good call gives the old orders, with their time.
- An outage before any call raises, and so does a charge.

## Risks
A caller may ignore `fetched_at`. `max_age` bounds the harm, and 0 turns the cache off.

## Decisions
- **No write queue**, from the critique: a replay can bill twice.
- **Memory, not SQLite**, from the reduction: nothing shows that clients restart in outages.

## Dissent
The bold proposal holds that a cold start must work too. Restart counts would settle that.
"""
