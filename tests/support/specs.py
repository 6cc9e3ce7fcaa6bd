"""A spec for the world's change, and answers that check it or give a guide."""

from review_negotiator.core.model.answer import Answer
from review_negotiator.core.usecases import moves, specs, start
from review_negotiator.core.usecases.scope import Scope
from tests.support.model_server import answers, finding, returns
from tests.support.store import current_store

SPEC = "# Safe division\n\n1. Divide **a** by `b`.\n2. Return None when\n   b is zero.\n3. Keep the README's title.\n"


def requirement(quote, state, file=None, line=None, note=""):
    return {"quote": quote, "state": state, "file": file, "line": line, "note": note}


DIVIDES = requirement("Divide a by b.", "met", "calc.py", 2)
LACKS_ZERO = requirement("Return None when b is zero.", "missing", "calc.py", note="It raises instead.")
HAS_ZERO = requirement("Return None when b is zero.", "met", "calc.py", 3)
KEEPS_TITLE = requirement("Keep the README's title.", "met", "README.md", 1)


def group(title, *files, risk="normal"):
    return {"title": title, "why": f"Why {title.lower()}.", "risk": risk, "files": list(files)}


def checks(verdict, *requirements, guide=(), **more):
    """A step in which the model answers with these requirements and this guide."""
    fields = {"requirements": list(requirements), "guide": guide if isinstance(guide, str | None) else list(guide)}
    return returns(answers(verdict, **more).structured | fields)


def started(text=SPEC, scope=None, **options):
    work = specs.attach_text(start.preview(current_store(), scope or Scope()), text)
    return start.start(current_store(), work, **options).id


def posted_by_hand(id, step, author="codex"):
    return moves.post_review(current_store(), id, Answer.model_validate(step.structured), author).session


def guided_session(world, findings=None):
    """The id of a session of seven files, with a guide and a missing requirement."""
    for name in ("a.lock", "b.lock", "c.lock", "notes.md", "src/one.py", "src/two.py"):
        world.write(name, f"text of {name}\n")
    guide = [
        group("The core", "src/two.py", "calc.py", risk="high"),
        group("Pins", "a.lock", "b.lock", "c.lock", risk="mechanical"),
        group("Helpers", "src/one.py"),
    ]
    findings = findings or [finding("A bad pin", "minor", "b.lock", 1, "text of b.lock")]
    id = started()
    posted_by_hand(id, checks("request_changes", DIVIDES, LACKS_ZERO, KEEPS_TITLE, guide=guide, findings=findings))
    return id
