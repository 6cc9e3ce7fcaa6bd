"""`.negotiator.toml`."""

import pytest

from review_negotiator.core.usecases import checking, queries, start
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.scope import main_has, refusal, scope
from tests.support.store import current_store

FILE, SETTINGS = ".negotiator.toml", 'exclude = ["*.lock"]\nmax_rounds = 2\ntest = "make test"\n'


def on_main(world, text, name=FILE):
    main_has(world, {name: text})
    world.commit({"a.lock": "one\n", "b.snap": "one\n"})


def started(**options):
    return queries.get(current_store(), manual.start(**options)).as_json()


def configure(world, monkeypatch, text):
    (path := world.folder / "config.toml").write_text(text)
    monkeypatch.setenv("NEGOTIATOR_CONFIG", str(path))


@pytest.mark.parametrize("source", [{}, {"commit": "HEAD"}, {"range": "HEAD~1.."}, {"staged": True, "base_ref": "@~"}])
def test_it_applies_to_every_source(world, source):
    on_main(world, SETTINGS)
    session = started(scope=Scope(**source))
    assert (session["max_rounds"], session["exclude"], session["notices"]) == (2, ["*.lock"], [])


def test_its_cap_applies_to_a_plan(world):
    on_main(world, SETTINGS)
    assert started(plan="A plan")["max_rounds"] == 2


def test_it_comes_before_the_users_file_and_adds_to_its_excludes(world, monkeypatch):
    on_main(world, SETTINGS)
    configure(world, monkeypatch, 'max_rounds = 7\nexclude = ["*.snap"]\n')
    session = started()
    assert (session["max_rounds"], session["exclude"]) == (2, ["*.snap", "*.lock"])


def test_it_comes_after_variables_and_flags(world, monkeypatch):
    on_main(world, SETTINGS)
    monkeypatch.setenv("NEGOTIATOR_MAX_ROUNDS", "5")
    assert [started()["max_rounds"], started(max_rounds=6)["max_rounds"]] == [5, 6]


def test_any_other_key_is_ignored_with_a_notice(world):
    on_main(world, f'{SETTINGS}reviewer = "gemini"\nprove = true\n')
    session = started()
    assert (session["reviewers"], session["max_rounds"]) == (["codex"], 2)
    assert "`reviewer`, `prove`" in session["notices"][0]


@pytest.mark.parametrize("source", [{}, {"extent": "uncommitted"}, {"commit": "HEAD"}, {"base_ref": "HEAD~1"}])
def test_a_branch_cannot_exclude_its_own_files(world, source):
    on_main(world, SETTINGS)
    world.commit({FILE: 'exclude = ["*.py"]\n'})
    world.commit({"evil.py": "one\n"})
    world.write("evil.py", "two\n")
    preview = start.preview(world.store, Scope(**source))
    assert "evil.py" in [file.path for file in preview.files]
    assert "this copy is ignored" in preview.warnings[0]


def test_a_commit_on_the_default_branch_cannot_exclude_its_own_files(world):
    world.git("switch", "-q", "main")
    world.commit({FILE: 'exclude = ["*.py"]\n', "evil.py": "one\n"})
    assert "evil.py" in scope(commit="HEAD").files


@pytest.mark.parametrize(
    ("name", "text"),
    [(FILE, "\ufeff# Ours\r\n\r\nExclude = ['*.lock']\r\nMAX-ROUNDS = 2\r\n"), (".Negotiator.toml", SETTINGS)],
)
def test_it_is_read_however_it_was_saved(world, name, text):
    on_main(world, text, name)
    session = started()
    assert (session["max_rounds"], session["exclude"], session["notices"]) == (2, ["*.lock"], [])


def test_a_bad_value_that_drops_no_exclude_is_only_a_notice(world):
    on_main(world, 'max_rounds = 0\nexclude = ["*.lock"]\n')
    session = started()
    assert session["exclude"] == ["*.lock"] and "`max_rounds`" in session["notices"][0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('max_rounds = 2\nexclude = ["a",\n\n', "line 2"),
        ("max_rounds = 2\n\nexclude = [a]\n", "line 3"),
        ('\ufeff# exclude = []\r\n\r\nExclude = "*.lock"\r\n', "line 3"),
        ("test = 'x'\nexclude = [1]\n", "line 2"),
        ("\n[exclude]\na = 1\n", "line 2"),
        (SETTINGS.encode("utf-16"), "UTF-8"),
    ],
)
def test_a_fault_that_would_drop_its_excludes_stops_the_review(world, text, cause):
    on_main(world, text)
    for source in ({}, {"commit": "HEAD"}, {"plan": "A plan"}):
        message = refusal(scope, **source).message
        assert FILE in message and cause in message


def test_the_change_that_fixes_it_is_reviewed_and_excludes_none_of_its_own_files(world):
    on_main(world, "exclude = [")
    world.commit({FILE: SETTINGS})
    assert "a.lock" in scope().files
    assert (
        "broken" in queries.get(world.store, manual.agreed()).as_json()["notices"][0]
        and checking.check(world.store, world.repo).passed
    )


def test_a_fix_on_the_default_branch_applies_to_a_branch_from_before_it(world):
    on_main(world, "exclude = [")
    world.git("switch", "-q", "main")
    world.commit({FILE: SETTINGS})
    world.git("switch", "-q", "feature")
    assert list(scope().skipped) == list(scope(commit="HEAD").skipped) == ["a.lock"]


def test_a_change_that_breaks_it_is_stopped_before_it_stops_everyone(world):
    world.write(FILE, "exclude = [")
    assert "line 1" in refusal(scope).message


def test_a_later_staged_round_checks_the_staged_copy(world):
    id = manual.objected(scope=Scope(staged=True, base_ref="main"))
    world.write(FILE, "exclude = [")
    world.git("add", FILE)
    world.write(FILE, SETTINGS)
    assert "line 1" in refusal(manual.reply, id, fixed=["F1"]).message
    world.git("add", FILE)
    world.write(FILE, "exclude = [")
    assert manual.reply(id, fixed=["F1"]).round == 2


def test_a_later_round_that_breaks_it_is_stopped_too(world):
    id = manual.objected()
    world.write(FILE, "exclude = [")
    assert "line 1" in refusal(manual.reply, id, fixed=["F1"]).message
