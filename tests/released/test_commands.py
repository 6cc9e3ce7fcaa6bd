import pytest

from tests.released.commands import grammar
from tests.released.pinning import broken, pinned

COMMANDS = pinned("commands")


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_takes_what_it_took(command):
    assert broken(COMMANDS[command], grammar().get(command), command) == []
