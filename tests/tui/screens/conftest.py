import pytest

LONG = "".join(f"value_{n} = {n}\n" for n in range(1, 201))


@pytest.fixture
def three_hunks(world):
    """Adds long.py to the change, edited at lines 10, 100 and 190."""
    world.git("switch", "-q", "main")
    world.commit({"long.py": LONG})
    world.git("rebase", "-q", "main", "feature")
    edited = LONG.replace("= 10\n", "= TEN\n").replace("= 100\n", "= HUNDRED\n").replace("= 190\n", "= ten\n")
    world.write("long.py", edited)
