import pytest

from review_negotiator.core import settings
from review_negotiator.core.errors import Refusal
from review_negotiator.core.model.session import AgentChoice


def test_a_flag_beats_a_variable_which_beats_the_file_however_it_was_saved(world, monkeypatch):
    world.configure('\ufeff# Mine\r\n\r\nModel = "file"\r\neffort = "LOW"\r\nmax-rounds = 2\r\ntimeout = 5\r\n')
    monkeypatch.setenv("NEGOTIATOR_MODEL", "variable")
    monkeypatch.setenv("NEGOTIATOR_TIMEOUT", "6")
    chosen = settings.load(AgentChoice(timeout=7))
    assert (chosen.effort, chosen.max_rounds, chosen.model, chosen.timeout) == ("low", 2, "variable", 7)


@pytest.mark.parametrize(
    ("content", "hint"),
    [
        ("reveiwer = 'codex'", "Did you mean `reviewer`"),
        ("timeout = 'long'", "`timeout`"),
        ("model =", "line 1"),
        ("reviewer = 'codex,cluade'", "one or more of codex, claude and gemini"),
        ("reviewer = ['codex', 'Codex']", "Name each reviewer once"),
        ("reviewer = 'codex:--oss'", "no spaces or leading dash"),
        ("proposer = 'gemini'", "Give codex or claude"),
    ],
)
def test_a_bad_setting_is_named_with_its_file(world, content, hint):
    path = world.configure(content + "\n")
    result = world.run("review")
    assert result.code == 2 and str(path) in result.err and hint in result.err


@pytest.mark.parametrize(
    ("content", "reviewer", "kept"),
    [
        ("model = 'house'", "claude", None),
        ("model = 'house'", "codex", "house"),
        ("model = 'sonnet'", "claude", "sonnet"),
        ("reviewer = 'claude'\nmodel = 'sonnet'", "auto", None),
    ],
)
def test_a_model_is_given_only_to_the_agent_that_it_was_set_for(world, content, reviewer, kept):
    world.configure(content)
    assert settings.load(AgentChoice(reviewer=reviewer)).model == kept


@pytest.mark.parametrize(
    ("content", "models"),
    [
        ("reviewer = ['Codex:GPT-5.5', 'gemini']", {"codex:GPT-5.5": "GPT-5.5", "gemini": None}),
        ("reviewer = 'codex, claude'\nmodel = 'sonnet'", {"codex": None, "claude": "sonnet"}),
        ("reviewer = 'codex, claude'\nmodel = 'house'", {"codex": "house", "claude": None}),
        ("reviewer = 'codex:qwen3:8b,codex'", {"codex:qwen3:8b": "qwen3:8b", "codex": None}),
    ],
)
def test_each_of_a_panel_has_its_own_model(world, content, models):
    world.configure(content)
    assert settings.load().models_by_reviewer() == models


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ("""["tell", "a b", "$HOME | c"]""", ["tell", "a b", "$HOME | c"]),
        ("""'tell "a b" -v'""", ["tell", "a b", "-v"]),
        ("""["/My Tools/tell"]""", ["/My Tools/tell"]),
        ("'~/run ~/tell.py'", ["/home/me/run", "/home/me/tell.py"]),
        ("''", []),
    ],
)
def test_notify_is_a_list_of_arguments_or_a_string_of_them(empty_world, monkeypatch, value, words):
    monkeypatch.setenv("NEGOTIATOR_CONFIG", str(empty_world.configure(f"notify = {value}")))
    monkeypatch.setenv("HOME", "/home/me")
    assert settings.load().notify == words


@pytest.mark.parametrize(
    ("value", "hint"),
    [
        ("true", "Give a program and its arguments"),
        ("['tell', 5]", "Give a program and its arguments"),
        ('["tell\\u0000"]', "Give a program and its arguments"),
        ("'./tell.sh'", "begins with / or ~/"),
        ("['scripts/tell.sh']", "begins with / or ~/"),
        ("['tell -v']", "a program alone"),
        ("'jq . | tell'", '"sh", "-c"'),
        ("'tell \"me'", "Close its quotes"),
    ],
)
def test_a_notify_that_would_not_run_as_meant_is_refused(empty_world, value, hint):
    empty_world.configure(f"notify = {value}")
    with pytest.raises(Refusal, match=hint):
        settings.load()


def test_neither_a_repository_nor_a_variable_sets_notify(empty_world, monkeypatch):
    monkeypatch.setenv("NEGOTIATOR_NOTIFY", "tell")
    team, notices = settings.parse_team_file("notify = ['tell']", ".negotiator.toml")
    assert settings.load(team=team).notify == []
    assert "Ignored in .negotiator.toml: `notify`" in notices[0]
