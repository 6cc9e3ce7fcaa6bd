"""Which runs count. All are made in one go, since each start of a batch is slow."""

import os

import pytest

from review_negotiator.core.base import limits
from tests.released.pinning import living_in
from tests.support.proving import commanding, in_python, proofs, provable, with_python

_ON_THE_BASE = {".gitattributes": "*.csv text eol=crlf", "rates.csv": "1\r\n", "__pycache__/calc.pyc": "old"}
_ON_THE_BASE |= dict.fromkeys(("grammar.in", "parser.c", "table.in", "table.h"), "old")
_FINDINGS = [
    commanding("floods", "seq 1000; echo as expected; seq 20000; printf '\\033]0;x\\007\\377'; false"),
    commanding("names paths", "echo $PWD/calc.py $PWD ~/.cargo /elsewhere$PWD"),
    commanding("has what is generated", "cat shop/_version.py shop/local_settings.py"),
    commanding("has line ends", "od -c rates.csv"),
    commanding("compares times", "ls -t grammar.in parser.c table.in table.h"),
    commanding("has no build record", "ls node_modules/.cache/tsc"),
    commanding("rewrites bytecode", "echo >> __pycache__/calc.pyc"),
    commanding("locks its folder", "mkdir -p a/b && touch a/b/c && chmod 0 a/b a"),
    commanding("edits and restores", "cp calc.py c; echo > calc.py; cp c calc.py; echo as expected; false"),
    commanding("needs what is ignored", "echo as expected; cat .env"),
    commanding("needs a build", "echo as expected; cd build"),
    commanding("is killed", "echo as expected; kill -9 $$"),
    commanding(
        "fills /tmp", "echo as expected; " + in_python("import os; os.posix_fallocate(1, 0, 2**32)") + ">/tmp/a"
    ),
    provable("is a flag", command="--version"),
    provable("passes unread", command="git status; git describe --always --dirty; git diff"),
    provable("fails unread", command="echo as expected; false", expect="as expected"),
    provable("loops", files={"loop/new": ""}),
    provable("replaces", files={"calc.py": ""}),
    provable("replaces what is generated", files={"shop/_version.py": ""}),
    provable("escapes", files={"../new": ""}),
    provable("writes behind a link", files={"home/new": ""}),
]


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    with living_in(tmp_path_factory.mktemp("results")) as world:
        for name, content in _ON_THE_BASE.items():
            world.write(name, content)
        with_python(world).make_change()
        for name in ("app.tsbuildinfo", "other"):
            world.write(f"node_modules/.cache/tsc/{name}", "")
        (world.repo / "loop").symlink_to("loop")
        (world.repo / "home").symlink_to(world.home)
        ignored = {
            ".env": "KEY=1",
            "build/app": "",
            "shop/_version.py": "version = 7\n",
            "shop/local_settings.py": "KEY = 1",
        }
        world.commit({".gitignore": "\n".join(["build/", "node_modules", *ignored]), "shop/__init__.py": "", **ignored})
        world.write("grammar.in", "changed")
        for seconds, name in enumerate(("table.h", "table.in")):
            os.utime(world.write(name, "changed"), (seconds, seconds))
        results = proofs(*_FINDINGS)
        assert list(world.folder.rglob("new")) == list((world.state / "turns").iterdir()) == []
        return {title: proof | proof["runs"][-1] for title, proof in results.items()}


def test_long_output_is_capped_around_what_was_expected(ran):
    assert ran["floods"]["state"] == "reproduced"
    assert "as expected" in ran["floods"]["output"] and len(ran["floods"]["output"]) <= limits.OUTPUT_CHARS


def test_output_does_not_name_the_users_folders(ran):
    *own, other = ran["names paths"]["output"].split()
    assert own == ["calc.py", ".", "~/.cargo"] and other.endswith("/repo")


def test_a_generated_version_is_copied_but_no_other_ignored_module(ran):
    assert ran["has what is generated"]["output"].startswith("version = 7\ncat: shop/local_settings.py: No such file")


def test_the_copy_has_the_line_ends_of_a_checkout(ran):
    assert "\\r" in ran["has line ends"]["output"]


def test_changed_files_are_the_newest_in_the_order_of_their_edits(ran):
    assert ran["compares times"]["output"].split() == ["grammar.in", "table.in", "table.h", "parser.c"]


def test_a_record_of_a_build_that_the_copy_lacks_is_removed(ran):
    assert ran["has no build record"]["output"] == "other"


def test_bytecode_that_git_does_not_ignore_may_be_rewritten(ran):
    assert ran["rewrites bytecode"]["state"] == "not_reproduced"


@pytest.mark.parametrize(
    ("title", "reason"),
    [
        ("edits and restores", "It changed calc.py"),
        ("needs what is ignored", "It needs .env"),
        ("needs a build", "It needs build"),
        ("is killed", "It was killed"),
        ("fills /tmp", "temporary space"),
        ("is a flag", "It could not find --version"),
        ("passes unread", "It passed without reading calc.py"),
        ("fails unread", "It failed without reading calc.py"),
        ("loops", "could not be made"),
        ("replaces", "It would replace calc.py"),
        ("replaces what is generated", "It would replace shop/_version.py"),
        ("escapes", "not a path inside the project"),
        ("writes behind a link", "behind a link"),
    ],
)
def test_a_run_that_would_not_test_the_code_could_not_run(ran, title, reason):
    assert ran[title]["state"] == "could_not_run" and reason in ran[title]["reason"]
