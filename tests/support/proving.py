"""Reproductions of the world's fault, and running them."""

import shlex
import sys
from pathlib import Path

from review_negotiator.core import turn_control
from review_negotiator.core.model.finding import Run
from review_negotiator.core.rules import comparisons
from review_negotiator.core.rules.events import RecordComparison, RecordRun
from review_negotiator.core.store import sessions
from review_negotiator.core.usecases import proofs as service_proofs
from review_negotiator.core.usecases import queries
from tests.support import manual
from tests.support.model_server import finding
from tests.support.store import current_store

PYTHON = Path(sys.executable).resolve()
READ_THE_CHANGE = "cat calc.py >/dev/null"
EXPECTED = "dividing by zero raised"
SCRIPT = f"""\
import sys
from calc import divide

try:
    divide(1, 0)
except ZeroDivisionError:
    sys.exit("{EXPECTED}")
"""


def with_python(world):
    """Puts this Python on the world's PATH, where the sandbox looks for the user's own."""
    (world.bin / "python3").symlink_to(PYTHON)
    return world


def reproduction(command="python3 test_zero.py", expect=EXPECTED, files=None):
    files = {"test_zero.py": SCRIPT} if files is None else files
    listed = [{"path": path, "content": content} for path, content in files.items()]
    return {"files": listed, "command": command, "expect": expect}


def provable(title="Division by zero", severity="major", replacement=None, **script):
    proof = {"reproduction": reproduction(**script), "why_no_reproduction": None}
    return finding(title, severity, replacement=replacement, **proof)


def commanding(title, command, expect="as expected", **files):
    """The command first reads the accused file, as any real reproduction would."""
    return provable(title, command=f"{READ_THE_CHANGE}; {command}", expect=expect, files=files)


def in_python(code):
    return f"python3 -c {shlex.quote(code)}"


def prove(id, finding=None):
    """The session's JSON, once `prove` has ended."""
    turn = service_proofs.prove(current_store(), id, *([finding] if finding else []))
    list(turn_control.follow(current_store(), turn.id))
    assert turn_control.get(current_store(), turn.id).error is None
    return queries.get(current_store(), id).as_json()


def proofs(*findings, **options):
    """Each finding's proof, by its title, after one run of them all."""
    return {it["title"]: it["proof"] for it in prove(manual.objected(*findings, **options))["findings"]}


def record_run(id, finding, result, digest=None, **facts):
    """A run that was never made, for tests of what follows from one. The finding None is the test command."""
    session = queries.get(current_store(), id).session
    command = session.finding(finding).reproduction.command if finding else "pytest"
    usual = {"exit_code": int(result != "passed"), "output": EXPECTED if result == "failed" else "", "command": command}
    run = Run(round=session.round, result=result, digest=digest or session.snapshot.digest, **usual | facts)
    with current_store().writing() as db:
        return sessions.apply(db, id, RecordRun(finding, run, session.round))


def record_comparison(id, kind, result, **facts):
    """A run of F1's script on the base or with its replacement that was never made."""
    session = queries.get(current_store(), id).session
    digest = comparisons.content_for(session, kind, session.round)
    usual = {"exit_code": int(result != "passed"), "output": EXPECTED if result == "failed" else ""}
    run = Run(round=session.round, result=result, command="", digest=digest, **usual | facts)
    with current_store().writing() as db:
        return sessions.apply(db, id, RecordComparison(session.finding("F1"), kind, run))
