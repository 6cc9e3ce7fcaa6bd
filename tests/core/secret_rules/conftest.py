import pytest

from tests.support.world import SECRET_RULES


@pytest.fixture(autouse=True)
def compiled_rules(monkeypatch):
    monkeypatch.setenv("KF_RULE_CACHE_DIR", SECRET_RULES)
