"""How the work under review is put into words."""

from ..base.text import count, short_series
from ..model.session import Session
from ..model.source import Size, Snapshot, Subject

# Git's id for a tree with no files, in SHA-1 and in SHA-256.
EMPTY_TREES = (
    "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
    "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
)
_HOW_TO_FIX = {
    "staged": "A fix must be staged.",
    "commit": "A fix must be committed.",
    "range": "A fix must be committed.",
    "pull_request": "A fix must be pushed.",
}


def base(base_ref: str | None) -> str:
    if base_ref in EMPTY_TREES:
        return "the empty tree"
    return base_ref or ""


def subject(session: Session) -> str:
    if session.kind == "plan":
        return f"plan in {session.plan_path.rpartition('/')[2]}" if session.plan_path else "plan"
    what = work(session, session.snapshot)
    is_base_implied = session.source == "commit" or (session.source == "staged" and session.base_ref == "HEAD")
    return (what if is_base_implied else f"{what} ← {base(session.base_ref)}") + limit(session)


def work(subject: Subject, snapshot: Snapshot) -> str:
    """The side of a change that is judged."""
    branch = subject.branch or "detached HEAD"
    if subject.pull_request:
        return f"PR #{subject.pull_request.number}"
    if subject.source == "commit":
        return f"commit {(snapshot.head or '')[:8]}"
    if subject.source == "range":
        return f"commits of {head_ref(snapshot)}"
    return f"staged on {branch}" if subject.source == "staged" else branch


def head_ref(snapshot: Snapshot) -> str:
    """What names the commit that a later round reads."""
    ref = snapshot.head_ref or ""
    return ref[:8] if ref == snapshot.head else ref.removeprefix("refs/heads/")


def limit(subject: Subject) -> str:
    return f", only {short_series(subject.paths)}" if subject.paths else ""


def topic(session: Session) -> str:
    """What it is about, in its proposer's words or else its commit's."""
    return " ".join((session.messages[0].body.strip() or session.snapshot.title)[:200].split())


def how_to_fix(subject: Subject) -> str | None:
    """Where an edit of the work tree is not enough for the next round to see it."""
    return _HOW_TO_FIX.get(subject.source)


def kind_of_commits(subject: Subject) -> str:
    return {"commit": "a commit", "range": "a range of commits"}.get(subject.source, "a pull request")


def why_not_editable(subject: Subject) -> str | None:
    if not subject.judges_commits:
        return None
    what = kind_of_commits(subject)
    return f"This session reviews {what}, not your work tree, so it edits no file. {how_to_fix(subject)}"


def why_not_savable(session: Session) -> str | None:
    """Of a reproduction's files."""
    if not session.judges_commits:
        return None
    by_hand = f"Copy it from `negotiator show {session.session_id}`."
    return f"This session reviews {kind_of_commits(session)}, not your work tree, so it saves no test. {by_hand}"


def why_not_postable(session: Session) -> str | None:
    """On a pull request of its own."""
    if session.pull_request is None:
        command = f"negotiator post {session.session_id} --pr N"
        return "This session reviews no pull request." + (f" `{command}` names one." if session.kind == "code" else "")
    return None if session.current_review else f"Round {session.round} has no review to post yet."


def size(change: Size) -> str:
    return f"{count(change.files, 'file')}, +{change.additions:,} −{change.deletions:,}"


def why_not_provable(subject: Subject) -> str | None:
    return "A plan has no code to run." if subject.kind == "plan" else None
