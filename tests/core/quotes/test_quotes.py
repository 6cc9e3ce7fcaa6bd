"""Quotes, checked against a real repository."""

import json

from review_negotiator.core.usecases import queries
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.model_server import finding
from tests.support.store import current_store

BASKET = "services/shop/src/basket.py"


def checked(*findings, **options):
    """Each finding's file, line and evidence."""
    titled = [it | {"title": f"Point {number}"} for number, it in enumerate(findings)]
    return [
        (it.file, it.line, it.evidence)
        for it in queries.get(current_store(), manual.objected(*titled, **options)).session.findings
    ]


def test_every_finding_is_kept_with_what_its_quote_proved(world):
    secret = world.folder / "secret.py"
    secret.write_text("return a / b\n")
    (world.repo / "link.py").symlink_to(secret)
    (world.repo / "folder").symlink_to(world.folder)
    outside = ["../secret.py", str(secret), "link.py", "folder/secret.py"]
    cited = [
        finding("honest"),
        finding("deleted", quote="-    pass"),
        finding("misplaced", line=90),
        finding("no quote", quote=None),
        finding("invented", quote="return a // b"),
        finding("no file", file="maths.py", quote="import math"),
        *(finding(file, file=file, line=1) for file in outside),
    ]
    session = world.request_changes(findings=cited)

    evidence = [raised["evidence"] for raised in session["findings"]]
    assert evidence == ["verified", "verified", "relocated", None, *["unverified"] * 6]
    assert session["findings"][2]["line"] == 2
    assert world.run("show").out.count("QUOTE NOT FOUND") == 6
    assert "QUOTE NOT FOUND" in world.run("export").out


def test_a_whole_path_into_the_repository_is_found(world):
    id = manual.objected(finding(file=str(world.repo / "calc.py")))
    (raised,) = queries.get(world.store, id).session.findings
    assert (raised.file, raised.line, raised.evidence) == ("calc.py", 2, "verified")


def test_a_miswritten_path_is_found_where_one_file_fits(world):
    world.write(BASKET, "import tax\ntotal = sum(prices)\n")
    endings = ["src/basket.py", "basket.py", "Basket.py", f"b/{BASKET}", f"/{BASKET}", f"`{BASKET}`"]
    paths = [*endings, BASKET.replace("/", "\\"), f"repo/{BASKET}", f"file://{world.repo / BASKET}"]
    with_lines = [f"{BASKET}:2", "basket.py:2-4", "src/basket.py#L2", "basket.py:2:9", f"[basket.py]({BASKET}:2)"]
    cited = [finding(file=path, quote="sum(prices)") for path in paths]
    cited += [finding(file=path, line=None, quote="sum(prices)") for path in with_lines]
    assert checked(*cited) == [(BASKET, 2, "verified")] * len(cited)


def test_of_several_files_that_fit_a_path_only_the_quote_can_choose(world):
    world.write("shop/util.py", "shared()\nsell()\n")
    world.write("bank/util.py", "shared()\nlend()\n")
    assert checked(finding(file="util.py", quote="lend()"), finding(file="util.py", line=1, quote="shared()")) == [
        ("bank/util.py", 2, "verified"),
        ("util.py", 1, "unverified"),
    ]


def test_a_quote_from_the_wrong_file_moves_to_the_one_changed_file_that_has_it(world):
    world.write("one.py", "twice()\n")
    world.write("two.py", "twice()\n")
    assert checked(
        finding(file="README.md"),
        finding(file="maths.py"),
        finding(file=None, line=None),
        finding(file="calc.py", quote="twice()"),
        finding(file="calc.py", quote="# calc"),
    ) == [*[("calc.py", 2, "relocated")] * 3, *[("calc.py", 2, "unverified")] * 2]


def test_a_renamed_file_is_found_by_its_old_name(world):
    body = "".join(f"step_{number}()\n" for number in range(20))
    world.commit({"old.py": f"dropped()\n{body}"})
    world.git("mv", "old.py", "new.py")
    world.write("new.py", body)
    cited = [finding(file=name, line=1, quote="-dropped()") for name in ("old.py", "new.py")]
    assert checked(*cited, scope=Scope(extent="uncommitted")) == [("new.py", 1, "verified")] * 2


def test_a_quote_from_a_notebook_is_found_as_the_notebook_shows_it(world):
    source = ['price = row["é"]\n', 'print("a\\tb", price)']
    world.write("prices.ipynb", json.dumps({"cells": [{"source": source}]}, indent=1))
    quotes = ["".join(source), source[1], 'price = row["cost"]']
    assert checked(*(finding(file="prices.ipynb", line=5, quote=quote) for quote in quotes)) == [
        ("prices.ipynb", 5, "verified"),
        ("prices.ipynb", 6, "relocated"),
        ("prices.ipynb", 5, "unverified"),
    ]


def test_a_quote_that_could_not_be_checked_is_not_called_invented(world):
    text = "name = 'Zoë'\n"
    world.write(".gitignore", "local.py\n")
    files = {"latin.py": text.encode("latin-1"), "local.py": text, ".env": text}
    for name, content in files.items():
        world.write(name, content)
    assert checked(*(finding(file=name, line=1, quote=text) for name in files)) == [
        (name, 1, "unchecked") for name in files
    ]
    shown = world.run("show").out
    assert shown.count("quote could not be checked") == 3 and "NOT FOUND" not in shown


def test_a_quote_is_found_in_a_utf_16_file(world):
    world.write("wide.ps1", "name = 'Zoë'\n".encode("utf-16"))
    assert checked(finding(file="wide.ps1", line=1, quote="name = 'Zoë'")) == [("wide.ps1", 1, "verified")]


def test_a_quote_from_the_patch_since_the_last_round_is_found(world):
    id = manual.objected()
    world.write("calc.py", "def divide(a, b):\n    return a // b\n")
    manual.reply(id, fixed=["F1"])
    cited = [
        finding("Floors now", quote="-    return a / b\n+    return a // b"),
        finding("Never there", quote="-    return a % b\n+    return a // b"),
    ]
    session = manual.review(id, findings=cited, rulings={"F1": "upheld"})
    assert [raised.evidence for raised in session.findings[1:]] == ["verified", "unverified"]


def test_a_plans_quote_is_found_under_any_file_name_and_without_its_markup(world):
    plan = "# Plan\n\n1. **Drop** the `users`\n   table, as [the guide](docs/guide.md) says.\n"
    assert checked(
        finding(file=None, line=3, quote="drop the users table, as the guide says"),
        finding(file="docs/my-plan.md", line=3, quote="Drop the users table."),
        finding(file=None, line=4, quote="as [the guide](docs/other.md) says"),
        plan=plan,
    ) == [(None, 3, "verified"), (None, 3, "relocated"), (None, 4, "unverified")]
