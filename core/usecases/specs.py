"""Reading the spec that a review is checked against: a file, a GitHub issue, a plan review or a consensus run."""

import os
from pathlib import Path

from .. import forges
from ..base import limits
from ..base.files import read_file
from ..base.text import clip, one_line
from ..errors import Refusal
from ..git import exclusions
from ..git.location import locate
from ..git.repository import display
from ..model.names import title
from ..model.session import Session
from ..model.source import Subject
from ..model.spec import Spec
from ..secret_rules.files import looks_like_a_secret
from ..store import sessions
from ..store.database import Store
from ..views import ConsensusRun
from . import queries
from .scope import Preview

_SESSIONS_SEARCHED = 50
_REFERENCE_CHARS = 4_096


def attach(store: Store, work: Preview, reference: str, within: Path | None = None) -> Preview:
    """Read a spec for the work, or refuse one that is empty, too large or unreadable.

    A tool must not read a file for an agent that the agent itself may be denied. So it gives `within`, the folder at
    which a path starts, and the file must then be in the repository.
    """
    return _with_checked_spec(work, _read(store, reference.strip(), work.subject, within))


def attach_text(work: Preview, text: str) -> Preview:
    return _with_checked_spec(work, Spec(kind="text", name="the given text", text=text))


def _with_checked_spec(work: Preview, spec: Spec) -> Preview:
    text = spec.text.removeprefix("\ufeff").replace("\r\n", "\n")
    limits.check_text(f"The spec ({spec.name})", text, limits.SPEC_CHARS)
    if not any(map(str.isalnum, text)):
        raise Refusal("bad_input", f"The spec ({spec.name}) is empty. Write what the work should do, or leave it out.")
    return work.with_spec(spec.model_copy(update={"text": text}))


def _read(store: Store, reference: str, subject: Subject, within: Path | None) -> Spec:
    limits.check_text("The name of the spec", reference, _REFERENCE_CHARS)
    forge = forges.connect(Path(subject.repo_root))
    if forge.names_an_issue(reference):
        issue = forge.read_issue(reference, near=subject.pull_request)
        return Spec(kind="issue", name=issue.url, text=f"# {issue.title}\n\n{issue.body}")
    path = (within or Path()) / os.path.expanduser(reference)  # noqa: PTH111 - it never raises
    if reference and os.path.lexists(path):
        return _read_file(path, subject, only_in_repository=within is not None)
    try:
        if reference.isalnum():
            return _read_plan(store, reference)
    except Refusal as refusal:
        if refusal.code != "session_not_found":
            raise
    issue_hint = f"'#{reference}'" if reference.isdecimal() else "'#12'"
    raise Refusal(
        "bad_input",
        f"The spec {clip(reference, 200)!r} is no file, plan review or consensus run. Give a path, an id from "
        f"`negotiator list`, or a GitHub issue as {issue_hint}.",
    )


def _read_file(path: Path, subject: Subject, only_in_repository: bool) -> Spec:
    real_path = Path(os.path.realpath(path))
    is_inside = real_path.is_relative_to(subject.repo_root)
    name = display(bytes(real_path.relative_to(subject.repo_root) if is_inside else Path(path.name)))
    if only_in_repository and not (is_inside and real_path.is_file() and ".git" not in Path(name).parts):
        raise Refusal("bad_input", f"The spec {name} is not a file of the repository. Give its text instead.")
    for agent, rules in subject.denied.items():
        if is_inside and exclusions.denied_paths({agent: rules}, {name}):
            raise Refusal("bad_input", f"{title(agent)}'s own settings deny it {name}. Choose another spec.")
    text = read_file(path, limits.SPEC_CHARS)
    if looks_like_a_secret(Path(name), text.encode()):
        advice = "Take the secret out, or choose another spec."
        raise Refusal("bad_input", f"The spec {name} seems to hold a secret, so it is not sent. {advice}")
    return Spec(kind="file", name=one_line(name), text=text)


def _read_plan(store: Store, id: str) -> Spec:
    found = queries.find_any(store, id)
    if isinstance(found, ConsensusRun):
        if found.turn.state != "succeeded":
            raise Refusal("bad_input", f"Consensus run {found.id} has no plan. See `negotiator show {found.id}`.")
        # The file is read, since the user may have edited the plan before approving it.
        return Spec(
            kind="consensus", name=f"consensus {found.id}", text=read_file(found.job.plan_file, limits.SPEC_CHARS)
        )
    if found.session.kind != "plan":
        raise Refusal("bad_input", f"Session {found.id} reviews code, so it is no spec. Name the review of a plan.")
    caveat = "" if found.session.outcome().is_accepted else ", not agreed"
    return Spec(kind="plan", name=f"plan {found.id}{caveat}", text=queries.plan(store, found.session))


def agreed_plan(store: Store, work: Preview) -> Session | None:
    """Return the latest accepted plan that this code may implement, unless the code has a spec already."""
    subject = work.subject
    if subject.spec or subject.kind != "code" or subject.pull_request:
        return None
    with store.reading() as db:
        plans = [sessions.load(db, id) for id in sessions.of_plans(db, subject.repo_root, _SESSIONS_SEARCHED)]
    lineage = locate(Path(subject.repo_root)).lineage
    for plan in plans:
        # A plan is often agreed first, and its branch made afterwards.
        is_where_the_work_began = plan.snapshot.base_commit == work.snapshot.base_commit
        is_related = is_where_the_work_began or lineage.includes(plan.branch, plan.branch_creation)
        if is_related and plan.outcome().is_accepted:
            return plan
    return None
