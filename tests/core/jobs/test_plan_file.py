import os

from review_negotiator.core.usecases.scope import Scope
from tests.core.jobs.test_auto import proposes
from tests.support import manual
from tests.support.model_server import finding


def test_an_agents_revision_keeps_the_plans_bom_line_ends_and_hard_link(world):
    plan = world.write("plan.md", "\ufeffDrop the table.\r\n")
    os.link(plan, twin := world.folder / "twin.md")
    id = manual.objected(finding(file=None, line=1, quote="Drop"), scope=Scope(plan_file=plan))
    world.claude.script(proposes("Back up.\nDrop the table.\n", F1="fixed"))
    assert world.run("auto", id, "--only", "F1", "--proposer", "claude").code == 0
    assert twin.read_bytes().decode() == "\ufeffBack up.\r\nDrop the table.\r\n"
