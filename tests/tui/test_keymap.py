import pytest

from review_negotiator.core.errors import Refusal
from review_negotiator.tui import actions
from review_negotiator.tui.keymap import Keymap


@pytest.mark.parametrize(
    ("remapped", "keys"),
    [
        ({"next_finding": "J"}, ("J",)),
        ({"Next-Finding": ["Ctrl+N", "F2"]}, ("ctrl+n", "f2")),
        ({"next_finding": "^n"}, ("ctrl+n",)),
        ({"next_finding": "^"}, ("^",)),
        ({"next_finding": []}, ()),
        ({"next_finding": 5}, ("5",)),
        ({"next_finding": ["shift+j", "Ctrl-O", "alt+j"]}, ("J", "ctrl+o", "alt+j")),
        ({"next_finding": "n", "next_match": "}"}, ("n",)),
    ],
)
def test_keys_are_read_as_people_write_them(remapped, keys):
    assert Keymap(remapped).keys(actions.NEXT_FINDING) == keys


@pytest.mark.parametrize(
    ("name", "action"),
    [
        ("for_proposer", actions.OVERRULE_DISPUTED),
        ("for_reviewer", actions.UPHOLD),
        ("all_for_proposer", actions.OVERRULE_ALL),
        ("all_for_reviewer", actions.UPHOLD_ALL),
    ],
)
def test_an_actions_earlier_name_still_sets_its_key(name, action):
    assert Keymap({name: "J"}).keys(action) == ("J",)


def test_actions_of_different_screens_may_share_a_key():
    assert Keymap({"approve": "f"}).keys(actions.APPROVE) == Keymap().keys(actions.FIXED)


@pytest.mark.parametrize(
    ("remapped", "cause"),
    [
        ({"next_findng": "J"}, "Did you mean next_finding?"),
        ({"reply": "f", "fixed": "f"}, "both fixed and reply"),
        ({"reply": "j", "line_down": "j"}, "both line_down and reply"),
        ({"reply": "hyper+x"}, "is not a key"),
        ({"reply": ""}, "is not a key"),
        ({"reply": True}, "for reply, is not a key"),
        ({"reply": "ctrl+c"}, "always quits"),
        ({"reply": "ctrl+i"}, "as tab"),
        ({"reply": "w", "Reply": "W"}, "given twice"),
        ({"stop_writing": "w"}, "used while typing"),
        ({"stop_writing": []}, "used while typing"),
        ({"help": "ctrl+j"}, "new_line is used while typing"),
    ],
)
def test_a_mistake_is_named(remapped, cause):
    with pytest.raises(Refusal) as refused:
        Keymap(remapped)
    assert cause in refused.value.message


def test_a_users_key_wins_over_a_default_key():
    keymap = Keymap({"back": "left"})
    assert (keymap.keys(actions.PREVIOUS_SOURCE), keymap.keys(actions.NEXT_SOURCE)) == ((), ("right",))
    keymap = Keymap({"reply": ["f", "j"]})
    assert (keymap.keys(actions.FIXED), keymap.keys(actions.LINE_DOWN)) == ((), ("down",))
