"""Quotes, checked against a real repository."""

from review_negotiator.core import api
from tests.support import by_hand
from tests.support.model_server import finding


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
        finding("no file", file="maths.py"),
        *(finding(file, file=file, line=1) for file in outside),
    ]
    session = world.request_changes(findings=cited)

    evidence = [raised["evidence"] for raised in session["findings"]]
    assert evidence == ["verified", "verified", "relocated", None, *["unverified"] * 6]
    assert session["findings"][2]["line"] == 2
    assert world.run("show").out.count("QUOTE NOT FOUND") == 6
    assert "QUOTE NOT FOUND" in world.run("export").out


def test_a_whole_path_into_the_repository_is_found(world):
    id = by_hand.objected(finding(file=str(world.repo / "calc.py")))
    (raised,) = api.get(id).session.findings
    assert (raised.file, raised.line, raised.evidence) == ("calc.py", 2, "verified")
