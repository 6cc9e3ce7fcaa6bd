"""How the work under review is put into words."""

from ..base.text import count, short_series
from ..model.session import Session
from ..model.source import EMPTY_TREES, Size, Snapshot, Subject


def subject(session: Session) -> str:
    """Name what a session reviews, such as "feature ← main" or "plan in plan.md"."""
    if session.kind == "plan":
        return f"plan in {session.plan_path.rpartition('/')[2]}" if session.plan_path else "plan"
    text, kind = work(session, session.snapshot), session.source.kind
    is_base_implied = kind == "commit" or (kind == "staged" and session.base_ref == "HEAD")
    if not is_base_implied:
        text += f" ← {base(session.base_ref)}"
    return text + limit(session)


def work(subject: Subject, snapshot: Snapshot) -> str:
    """Name the side of a change that is judged, as opposed to its base."""
    if subject.pull_request:
        return f"PR #{subject.pull_request.number}"
    if subject.source.kind == "commit":
        return f"commit {(snapshot.head or '')[:8]}"
    if subject.source.kind == "range":
        return f"commits of {head_ref(snapshot)}"
    branch = subject.branch or "detached HEAD"
    return f"staged on {branch}" if subject.source.kind == "staged" else branch


def base(base_ref: str | None) -> str:
    if base_ref in EMPTY_TREES:
        return "the empty tree"
    return base_ref or ""


def head_ref(snapshot: Snapshot) -> str:
    """Return the short name of the commit that a later round reads."""
    ref = snapshot.head_ref or ""
    return ref[:8] if ref == snapshot.head else ref.removeprefix("refs/heads/")


def limit(subject: Subject) -> str:
    return f", only {short_series(subject.paths)}" if subject.paths else ""


def topic(session: Session) -> str:
    """Say what a session is about, in its proposer's words or else in its commit's."""
    text = session.rounds[0].proposal.body.strip() or session.snapshot.title
    return " ".join(text[:200].split())


def size(change: Size) -> str:
    return f"{count(change.files, 'file')}, +{change.additions:,} −{change.deletions:,}"
