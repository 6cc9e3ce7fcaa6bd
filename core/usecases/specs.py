"""Reading the spec that a review is checked against: a file, a GitHub issue, a plan review or a consensus run."""

import os
from contextlib import suppress
from pathlib import Path

from .. import forges
from ..agents import registry
from ..base import limits
from ..base.files import read_file
from ..base.text import as_read_from_a_file, clip, one_line
from ..errors import Refusal
from ..git import exclusions
from ..git.location import ask_git, locate
from ..git.repository import display
from ..model.names import title
from ..model.session import Session
from ..model.source import Subject
from ..model.spec import Spec
from ..secret_rules.files import looks_like_a_secret
from ..store import sessions
from ..store.database import Store
from ..views import ConsensusRun, View
from . import queries
from .scope import Preview

_SESSIONS_SEARCHED = 50
_REFERENCE_CHARS = 4_096


def attach(store: Store, work: Preview, reference: str, for_agent: str | None = None) -> Preview:
    """Read a spec for the work, or refuse one that is empty, too large or unreadable.

    A tool must not read a file for an agent that the agent itself is denied. So with `for_agent`, a path starts at
    the repository's root, and must name a file of the project that this agent may read.
    """
    return _with_checked_spec(work, _read(store, reference.strip(), work.subject, for_agent))


def attach_text(work: Preview, text: str) -> Preview:
    return _with_checked_spec(work, Spec(kind="text", name="the given text", text=text))


def _with_checked_spec(work: Preview, spec: Spec) -> Preview:
    text = as_read_from_a_file(spec.text)
    limits.check_text(f"The spec ({spec.name})", text, limits.SPEC_CHARS)
    if not any(map(str.isalnum, text)):
        raise Refusal("bad_input", f"The spec ({spec.name}) is empty. Write what the work should do, or leave it out.")
    return work.with_spec(spec.model_copy(update={"text": text}))


def _read(store: Store, reference: str, subject: Subject, for_agent: str | None) -> Spec:
    limits.check_text("The name of the spec", reference, _REFERENCE_CHARS)
    forge = forges.connect(Path(subject.repo_root))
    if forge.names_an_issue(reference):
        issue = forge.read_issue(reference, near=subject.pull_request)
        return Spec(kind="issue", name=issue.url, text=f"# {issue.title}\n\n{issue.body}")
    path = Path(subject.repo_root if for_agent else "", os.path.expanduser(reference))  # noqa: PTH111 - it never raises
    if reference and os.path.lexists(path):
        return _read_file(path, subject, for_agent)
    if found := _with_the_whole_id(store, reference.lower()):
        return _read_stored(store, found)
    issue_hint = f"'#{reference}'" if reference.isdecimal() else "'#12'"
    raise Refusal(
        "bad_input",
        f"The spec {clip(reference, 200)!r} is no file, plan review or consensus run. Give a path, a whole id from "
        f"`negotiator list`, or a GitHub issue as {issue_hint}.",
    )


def _read_file(path: Path, subject: Subject, for_agent: str | None) -> Spec:
    real_path = Path(os.path.realpath(path))
    is_inside = real_path.is_relative_to(subject.repo_root)
    name = display(bytes(real_path.relative_to(subject.repo_root) if is_inside else Path(path.name)))
    root, denied = Path(subject.repo_root), dict(subject.denied)
    if for_agent:
        # Git lists neither ignored files nor its own.
        listed = (
            is_inside and ask_git(root, "ls-files", "-co", "--exclude-standard", "--", f":(literal){real_path}").stdout
        )
        if not (listed and real_path.is_file()):
            advice = "Read it yourself, and give its text."
            raise Refusal("bad_input", f"The spec {name} is ignored, or is no file of the repository. {advice}")
        denied |= registry.denied_files([for_agent], root)
    for agent, rules in denied.items():
        if is_inside and exclusions.denied_paths({agent: rules}, {name}):
            raise Refusal("bad_input", f"{title(agent)}'s own settings deny it {name}. Choose another spec.")
    text = read_file(path, limits.SPEC_CHARS)
    if looks_like_a_secret(Path(name), text.encode()):
        advice = "Take the secret out, or choose another spec."
        raise Refusal("bad_input", f"The spec {name} seems to hold a secret, so it is not sent. {advice}")
    return Spec(kind="file", name=one_line(name), text=text)


def _with_the_whole_id(store: Store, id: str) -> View | ConsensusRun | None:
    """Find a session or a run. A prefix is not enough, since "8" for issue 8 may match another project's plan."""
    with suppress(Refusal):
        found = queries.find_any(store, id)
        if found.id == id:
            return found
    return None


def _read_stored(store: Store, found: View | ConsensusRun) -> Spec:
    if isinstance(found, ConsensusRun):
        if found.turn.state != "succeeded":
            raise Refusal("bad_input", f"Consensus run {found.id} has no plan. See `negotiator show {found.id}`.")
        # The file is read, since the user may have edited the plan before approving it.
        return Spec(
            kind="consensus", name=f"consensus {found.id}", text=read_file(found.job.plan_file, limits.SPEC_CHARS)
        )
    if found.session.kind == "code":
        if found.session.spec is None:
            raise Refusal("bad_input", f"Session {found.id} reviews code, and has no spec. Name the review of a plan.")
        return found.session.spec
    caveat = "" if found.session.outcome().is_accepted else ", not agreed"
    return Spec(kind="plan", name=f"plan {found.id}{caveat}", text=queries.plan(store, found.session))


def suggested_source(store: Store, work: Preview) -> Session | None:
    """Return the session that has the spec which the user may have meant to give, if the work has none.

    That is the latest accepted plan that this code may implement, or an open review of its branch that has a spec.
    """
    subject = work.subject
    if subject.spec or subject.kind != "code" or subject.pull_request:
        return None
    with store.reading() as db:
        ids = sessions.with_a_plan_or_a_spec(db, subject.repo_root, _SESSIONS_SEARCHED)
        candidates = [sessions.load(db, id) for id in ids]
    lineage = locate(Path(subject.repo_root)).lineage
    for session in candidates:
        is_on_the_branch = lineage.includes(session.branch, session.branch_creation)
        has_the_same_base = session.snapshot.base_commit == work.snapshot.base_commit
        if session.kind == "plan":  # a plan is often agreed first, and its branch made afterwards
            fits = session.outcome().is_accepted and (is_on_the_branch or has_the_same_base)
        else:
            fits = is_on_the_branch and not (session.is_closed or session.pull_request or work.merged_commit)
        if fits:
            return session
    return None
