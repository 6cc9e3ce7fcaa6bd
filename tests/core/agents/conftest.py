import pytest


@pytest.fixture(params=[(), ("--model", "gpt-5.5")], ids=["code mode", "plain tools"])
def codex_model(request):
    """The flags for each way in which Codex's models call their tools. Its default model uses code mode."""
    return request.param
