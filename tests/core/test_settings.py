import pytest

from review_negotiator.core import settings
from review_negotiator.core.model.session import AgentChoice


def configure(world, content):
    path = world.home / ".config/review-negotiator/config.toml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode())
    return path


def test_a_flag_beats_a_variable_which_beats_the_file_however_it_was_saved(world, monkeypatch):
    configure(world, '\ufeff# Mine\r\n\r\nModel = "file"\r\neffort = "LOW"\r\nmax-rounds = 2\r\ntimeout = 5\r\n')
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
    path = configure(world, content + "\n")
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
    configure(world, content)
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
    configure(world, content)
    assert settings.load().models_by_reviewer() == models
