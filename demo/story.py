"""The demo's texts: the change under review, what the scripted reviewer says about it, and the plans to merge."""

from dataclasses import dataclass

from ..core.model.answer import NewFinding
from ..core.model.finding import Reproduction, ReproductionFile
from ..core.model.turn import ProgressKind

CLIENT, RETRY = "client/http.py", "client/retry.py"

# The repository's files before and after the change.
BEFORE = {
    "README.md": "# shop-client\n\nA small client for the shop's API.\n",
    CLIENT: '''"""A small client for the shop's API."""

import json
from urllib.request import Request, urlopen


class Client:
    def __init__(self, base_url: str, timeout: float = 10.0) -> None:
        self.base_url = base_url.rstrip("/")
        self.timeout = timeout

    def orders(self) -> list[dict]:
        return self._call("GET", "/orders")

    def charge(self, order_id: str, cents: int) -> dict:
        return self._call("POST", f"/orders/{order_id}/charges", {"cents": cents})

    def _call(self, method: str, path: str, body: dict | None = None):
        data = json.dumps(body).encode() if body else None
        request = Request(self.base_url + path, data, method=method)
        with urlopen(request, timeout=self.timeout) as response:
            return json.load(response)
''',
}

AFTER = {
    "README.md": BEFORE["README.md"] + "\nA call is tried up to three times, and never outlasts `timeout`.\n",
    CLIENT: BEFORE[CLIENT]
    .replace("urlopen\n\n", "urlopen\n\nfrom .retry import with_retries\n\n")
    .replace("timeout: float = 10.0)", "timeout: float = 10.0, tries: int = 3)")
    .replace("        self.timeout = timeout\n", "        self.timeout = timeout\n        self.tries = tries\n")
    .replace(
        "        with urlopen(request, timeout=self.timeout) as response:\n            return json.load(response)\n",
        """
        def send(timeout: float):
            with urlopen(request, timeout=timeout) as response:
                return json.load(response)

        return with_retries(send, self.tries, budget=self.timeout)
""",
    ),
    RETRY: '''"""Retries that stay inside one time budget."""

import time
from collections.abc import Callable


def with_retries(send: Callable, tries: int, budget: float):
    deadline = time.monotonic() + budget
    for attempt in range(1, tries + 1):
        try:
            return send(timeout=budget)
        except (ConnectionError, TimeoutError):
            pause = 0.1 * 2**attempt
            if attempt == tries or time.monotonic() + pause >= deadline:
                raise
            time.sleep(pause)
''',
}

OPENING = (
    "Calls fail whenever the shop's API restarts. This retries them with exponential backoff, inside one budget, "
    "so that `timeout` still bounds the whole call."
)

_DOUBLE_CHARGE_SCRIPT = '''"""The shop takes the money, but its answer is lost."""

from contextlib import suppress
from io import StringIO
from unittest.mock import patch

from client.http import Client

lost = patch("client.http.urlopen", side_effect=[TimeoutError, StringIO("{}")])
with lost as shop, patch("time.sleep"), suppress(TimeoutError):
    Client("https://shop.test").charge("A7", 1999)

for call in shop.call_args_list:
    print("POST", call.args[0].selector, call.args[0].data.decode())
if shop.call_count > 1:
    raise SystemExit(f"One order was charged {shop.call_count} times")
print("Charged once")
'''
DOUBLE_CHARGE = Reproduction(
    files=[ReproductionFile(path="test_charge_once.py", content=_DOUBLE_CHARGE_SCRIPT)],
    command="python3 test_charge_once.py",
    expect="One order was charged 2 times",
)

# The dashboard has these typed in for the user, and the plain-text tour sends them itself.
QUESTION = "Which call would take that long?"
WHY_DEFERRED = "Real, but we have three clients. Tracked in SHOP-212."


@dataclass(frozen=True)
class FindingScript:
    """A finding, and what the scripted reviewer says about it in each situation."""

    finding: NewFinding
    on_fix: str
    on_pushback: str
    withdraws: bool = False  # the reviewer gives the finding up after a pushback
    why_it_blocks: str = ""  # goes in the summary of a round in which the finding is upheld
    answer: str = ""  # the reply to any question about the finding


FINDING_SCRIPTS = {
    "F1": FindingScript(
        NewFinding(
            severity="blocker",
            title="A retried charge can bill the customer twice",
            body="`charge()` is a POST. If the shop takes the money and its response times out, the retry sends "
            "the same charge again, with nothing to mark it as a repeat.",
            file=CLIENT,
            line=29,
            quote="return with_retries(send, self.tries, budget=self.timeout)",
            replacement='return with_retries(send, self.tries if method == "GET" else 1, self.timeout)',
            reproduction=DOUBLE_CHARGE,
        ),
        on_fix="Only GET is retried now, so a charge is sent once.",
        on_pushback="Nothing in this repository shows that the shop drops repeats, and the request carries no key "
        "by which it could tell a retry from a second purchase.",
        why_it_blocks="A failed charge is an error that the caller sees, and a double one is a refund that nobody "
        "knows is owed. Retry only GET, or show me where the shop promises to drop repeats.",
    ),
    "F2": FindingScript(
        NewFinding(
            severity="major",
            title="Every attempt gets the whole budget",
            body="With `timeout=10`, a connection that resets after 9 s is tried again with a fresh 10 s. The call "
            "takes 19 s, though the README now promises that it never outlasts `timeout`.",
            file=RETRY,
            line=11,
            quote="return send(timeout=budget)",
            replacement="return send(timeout=deadline - time.monotonic())",
        ),
        on_fix="Each attempt now gets only the time that is left.",
        on_pushback="The README in this same change promises the bound, and a 19 s call breaks it.",
        why_it_blocks="Callers set `timeout` to keep their own deadlines.",
        answer="Any call that fails late: the first attempt takes 9 s of the 10, and the second gets 10 more.",
    ),
    "F3": FindingScript(
        NewFinding(
            severity="minor",
            title="Clients retry in step",
            body="After a restart every client pauses for the same 0.2 s, then 0.4 s, and they all come back at once.",
            file=RETRY,
            line=13,
            quote="pause = 0.1 * 2**attempt",
            replacement="pause = (0.1 + time.monotonic() % 0.05) * 2**attempt",
            why_no_reproduction="The harm shows only with many clients and a real restart.",
        ),
        on_fix="The pause now differs from client to client.",
        on_pushback="That is fair: this does no harm with so few clients.",
        withdraws=True,
    ),
    # Models sometimes invent a quote. This one is invented too, to show the check that catches it.
    "F4": FindingScript(
        NewFinding(
            severity="minor",
            title="The last error is swallowed",
            body="After the last attempt the loop ends and returns `None`, so the caller never sees the error.",
            file=RETRY,
            line=12,
            quote="except Exception: continue",
        ),
        on_fix="",
        on_pushback="I quoted a line that is not there. The last error is raised.",
        withdraws=True,
    ),
}

# The progress that the reviewer reports in round 1. In later rounds, it only reads the two files.
STEPS: tuple[tuple[ProgressKind, str], ...] = (
    ("thought", "The README promises one bound for the whole call. Does the loop keep it?"),
    ("command", f"read {RETRY}"),
    ("command", f"read {CLIENT}"),
    ("thought", "Every call goes through `_call`, and one of them moves money."),
)

HINT = (
    "This reviewer follows a script. Push back on F1 with `p` in every round to see a deadlock. "
    "`W` shows three plans merged into one."
)


# The three reports of the consensus run, and the plan that the scripted judge makes of them.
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
