"""The repository that the manual's examples run in, and what the scripted model says on each page.

A scene is a context manager, which is entered before the page's first command.
"""

from contextlib import contextmanager

from tests.support.github import scripted_github
from tests.support.model_server import calls, finding, returns, says
from tests.support.proving import reproduction, with_python
from tests.support.specs import requirement

TOTAL = "def total(prices):\n    return sum(prices)\n"
FAULTY_LINE = "return [cents // people] * people"
FIXED_LINE = "return [(cents + n) // people for n in range(people)]"
SPLIT = f"{TOTAL}\n\ndef split(cents, people):\n    {FAULTY_LINE}\n"
SCRIPT = 'from bill import split\n\nassert sum(split(100, 3)) == 100, "a cent is lost"\n'

LOST_CENT = finding(
    "The remainder is lost",
    file="bill.py",
    line=6,
    quote=FAULTY_LINE,
    body="split(100, 3) adds up to 99.",
)
WITH_A_FIX = LOST_CENT | {"replacement": FIXED_LINE}
NO_PEOPLE = finding(
    "Zero people is not handled",
    file="bill.py",
    line=5,
    quote="def split(cents, people):",
    body="Nothing checks that there is a payer.",
)
NO_DOCSTRING = NO_PEOPLE | {"severity": "minor", "title": "No docstring", "body": "Say who pays the extra cent."}
RESOLVED = {"finding": "F1", "ruling": "resolved", "reason": "The shares add up now."}
WITHDRAWN = {"finding": "F2", "ruling": "withdrawn", "reason": "The form does check it."}


def objects(*findings, summary="This loses money.", **more):
    return returns({"verdict": "request_changes", "summary": summary, "rulings": [], "findings": findings} | more)


def approves(*rulings):
    return returns({"verdict": "approve", "summary": "This is ready.", "rulings": rulings, "findings": []})


def make_shop(world):
    """Make the branch `split-bill`, whose new function loses a cent, and an $EDITOR that fixes it."""
    date = "2026-01-01T12:00:00Z"  # so that commits have the ids that the pages show
    world.env |= {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date, "EDITOR": "fix", "NEGOTIATOR_MODEL": "scripted"}
    world.git("init", "-qb", "main")
    world.commit({"bill.py": TOTAL})
    world.git("switch", "-qc", "split-bill")
    world.commit({"bill.py": SPLIT})
    fixed = SPLIT.replace(FAULTY_LINE, FIXED_LINE)
    world.stand_in("fix", f"import pathlib, sys\npathlib.Path(sys.argv[1]).write_text({fixed!r})")


def codex_says(*steps, files=None):
    """Return a scene that only scripts Codex's model, and writes some files."""

    @contextmanager
    def scene(world):
        for name, text in (files or {}).items():
            world.write(name, text)
        world.codex.script(*steps)
        yield

    return scene


def after_a_review(findings, *steps):
    """Return a scene in which the branch has been reviewed once."""

    @contextmanager
    def scene(world):
        world.codex.script(objects(*findings), *steps)
        assert world.run("review").code == 10
        yield

    return scene


@contextmanager
def spec(world):
    shares, remainder = "Give each person a share.", "Make the shares add up to the total."
    (world.home / "plan.md").write_text(f"1. {shares}\n2. {remainder}\n")
    checklist = [requirement(shares, "met", "bill.py", 6), requirement(remainder, "missing", None, None)]
    world.codex.script(objects(requirements=checklist))
    yield


@contextmanager
def proof(world):
    script = reproduction("python3 test_split.py", "a cent is lost", {"test_split.py": SCRIPT})
    with_python(world).codex.script(objects(WITH_A_FIX | {"reproduction": script, "why_no_reproduction": None}))
    yield


@contextmanager
def pull_request(world):
    with scripted_github(world):
        world.codex.script(objects(LOST_CENT, NO_DOCSTRING))
        yield


@contextmanager
def auto(world):
    world.codex.script(objects(LOST_CENT), approves(RESOLVED))
    file = {"file_path": str(world.repo / "bill.py")}
    fixed = {"finding": "F1", "disposition": "fixed", "note": "The remainder is shared out."}
    world.claude.script(
        calls("Read", file),
        calls("Edit", file | {"old_string": FAULTY_LINE, "new_string": FIXED_LINE}),
        returns({"summary": "Fixed.", "responses": [fixed], "plan": None}),
    )
    yield


@contextmanager
def panel(world):
    world.codex.script(objects(LOST_CENT))
    world.claude.script(approves())
    yield


_SECTIONS = ("Summary", "Architecture", "Steps", "Tests", "Risks", "Decisions", "Dissent")
_PLAN = "# Offline mode\n" + "".join(f"\n## {section}\nText.\n" for section in _SECTIONS)
_REPORTS = {"bold.md": "# Feature: Offline mode\n", "critique.md": "It can bill twice.\n", "simple.md": "Cache it.\n"}

SCENES = {
    "README.md": codex_says(objects(LOST_CENT), approves(RESOLVED)),
    "docs/getting-started.md": codex_says(objects(LOST_CENT, NO_PEOPLE), approves(RESOLVED, WITHDRAWN)),
    "docs/review.md": after_a_review([LOST_CENT], approves(RESOLVED)),
    "docs/scope.md": codex_says(files={"uv.lock": "version = 1\n", ".env": "PASSWORD=hunter2\n"}),
    "docs/findings.md": after_a_review([WITH_A_FIX, NO_PEOPLE], says("Any total that people can't share evenly.")),
    "docs/spec.md": spec,
    "docs/gate.md": codex_says(approves()),
    "docs/proof.md": proof,
    "docs/inbox.md": after_a_review([LOST_CENT]),
    "docs/pull-requests.md": pull_request,
    "docs/agents.md": auto,
    "docs/reviewers.md": panel,
    "docs/cost.md": codex_says(objects(LOST_CENT), approves(RESOLVED)),
    "docs/consensus.md": codex_says(says(_PLAN), files=_REPORTS),
}
