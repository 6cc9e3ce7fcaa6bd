"""The table of actions, and the manual that is written from it."""

import doctest

import pytest

from review_negotiator.tui import actions, keymap
from review_negotiator.tui.widgets import rows
from tests.tui import key_docs


@pytest.mark.parametrize("page", key_docs.PAGES, ids=lambda page: page.name)
def test_the_manuals_keys_are_those_of_the_table(page):
    assert page.read_text(encoding="utf-8") == key_docs.with_fresh_tables(page), "Run python -m tests.tui.key_docs"


def test_the_manual_lists_every_action():
    manual = "".join(page.read_text(encoding="utf-8") for page in key_docs.PAGES)
    assert [action.id for action in actions.TABLE if f"| `{action.id}` |" not in manual] == []


def test_no_two_actions_share_a_name():
    assert len({action.id for action in actions.TABLE}) == len(actions.TABLE)


def test_actions_that_are_offered_together_share_no_default_key():
    for together in actions.OFFERED_TOGETHER:
        keys = [key for action in set(together) for key in action.keys]
        assert len(keys) == len(set(keys))


def test_every_action_is_checked_for_clashes():
    assert {action for together in actions.OFFERED_TOGETHER for action in together} == set(actions.TABLE)


@pytest.mark.parametrize("module", [keymap, rows])
def test_the_worked_examples_hold(module):
    result = doctest.testmod(module)
    assert result.attempted and not result.failed
