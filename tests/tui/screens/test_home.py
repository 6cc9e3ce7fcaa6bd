from review_negotiator.core.gate import staleness
from review_negotiator.core.usecases import moves, queries
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.model_server import finding
from tests.support.screen import NARROW, dashboard, use_editor
from tests.support.slow_github import held, reads_of_the_pull_request
from tests.support.worktrees import add_worktree


async def test_outside_a_repository_it_says_what_to_do(empty_world):
    async with dashboard(size=NARROW) as screen:
        await screen.sees("no git repository", "No sessions here yet", "negotiator demo")
        await screen.press("enter", "n")
        await screen.sees("--plan")


async def test_the_branches_of_every_worktree_that_need_you_come_first_as_they_change(world):
    waiting = manual.start(scope=add_worktree(world, "other"))
    async with dashboard() as screen:
        manual.agreed()
        await screen.sees("✓ feature", "○ other")
        assert screen.text.index("✓ feature") < screen.text.index("○ other")
        manual.review(waiting, findings=[{"severity": "major", "title": "Wrong", "body": ""}])
        await screen.sees("your move, 1 blocking")
        assert screen.text.index("● other") < screen.text.index("✓ feature")
        await screen.press("enter")
        await screen.sees("Wrong")


async def test_a_session_of_the_history_is_unfolded_and_deleted(world):
    done, waiting = manual.agreed(), manual.objected()
    async with dashboard() as screen:
        await screen.sees("▸ 1", without=done)
        await screen.press("h")
        await screen.sees(f"└ {done}", "h hide history")
        await screen.press("j", "D", "enter")
        await screen.sees("1 session")
    assert [view.id for view in queries.listing(world.store, None)[0]] == [waiting]


async def test_every_session_of_a_branch_that_needs_you_has_a_row(world):
    code = manual.objected()
    manual.objected(plan="# A plan")
    async with dashboard(size=NARROW) as screen:
        await screen.sees("● feature", f"● └ {code}", "! 2 need you")


async def test_a_merged_branch_stops_asking(world):
    manual.objected()
    world.git("branch", "-f", "main", "feature")
    async with dashboard(size=NARROW) as screen:
        await screen.sees("· feature  merged", without="needs you")


async def test_a_session_of_another_repository_is_listed_on_request_and_fixed_in_its_own_folder(world, monkeypatch):
    manual.objected(finding(replacement="    return a // b"))
    monkeypatch.chdir(world.home)
    edits = use_editor(world)
    async with dashboard() as screen:
        await screen.sees("No sessions here yet")
        await screen.press("a")
        await screen.sees("● repo: feature", "a this repo")
        await screen.press("enter", "e")
        await screen.until(edits)
        await screen.press("A")
        await screen.sees("(enter)")
        await screen.press("enter")
        await screen.until(lambda: "a // b" in (world.repo / "calc.py").read_text())
    assert edits()[0][-1] == str(world.repo / "calc.py")


async def test_a_session_that_is_deleted_while_open_leads_back_home(world):
    id = manual.objected()
    async with dashboard() as screen:
        await screen.sees(id)
        await screen.press("enter")
        await screen.sees("F1 major")
        await screen.press("?")
        moves.delete(world.store, id)
        await screen.sees("No sessions here yet")


async def test_home_stays_open_when_the_session_to_delete_is_already_gone(world):
    id = manual.objected()
    async with dashboard() as screen:
        await screen.press("D")
        moves.delete(world.store, id)
        await screen.press("enter")
        await screen.sees("There is no session", "No sessions here yet")
        await screen.press("n")
        await screen.sees("What to start")


async def test_sessions_are_told_apart_by_their_source_and_topic(world):
    world.git("commit", "--amend", "-qm", "Divide [bold]two\x1b[2J numbers")
    world.git("add", world.write("new.py", "1\n"))
    manual.start(scope=Scope(commit="HEAD"))
    manual.start("My case.", scope=Scope(staged=True))
    async with dashboard() as screen:
        head = world.git("rev-parse", "HEAD")[:8]
        await screen.sees("staged · My case.")
        await screen.press("h")
        await screen.sees(f"commit {head} · Divide [bold]two␛[2J numbers")


async def test_a_stale_agreement_is_marked_until_a_visit_finds_it_whole_again(world):
    manual.agreed()
    extra = world.write("new.py", "1\n")
    async with dashboard(size=NARROW) as screen:
        await screen.sees("! feature", "stale", "1 file changed since the agreement")
        await screen.press("enter")
        extra.unlink()
        await screen.press("escape")
        await screen.sees("✓ feature  agreed", without="changed since")


async def test_only_the_agreements_in_view_are_looked_at_and_each_once(world, monkeypatch):
    oldest, *newer = (manual.agreed() for _ in range(4))
    looked_at = []
    monkeypatch.setattr(staleness, "stale", lambda store, session: looked_at.append(session.session_id) or ["calc.py"])
    async with dashboard(size=(80, 9)) as screen:
        await screen.press("h")
        await screen.until(lambda: screen.text.count("stale") == 3)
        await screen.app.workers.wait_for_complete()
        assert looked_at == newer[::-1]
        await screen.press("G")
        await screen.until(lambda: oldest in looked_at)
    assert len(looked_at) == 4


async def test_waiting_for_github_holds_up_no_other_mark(world, github):
    manual.agreed()
    manual.agreed(scope=Scope(pull_request="7"))
    world.write("new.py", "1\n")
    github.push({"other.py": "2\n"})
    with held(github) as release:
        async with dashboard() as screen:
            await screen.sees("! feature", "✓ PR #7")
            release()
            await screen.sees("! PR #7")


async def test_coming_back_home_does_not_ask_github_again_at_once(world, github):
    manual.agreed(scope=Scope(pull_request="7"))
    github.push({"other.py": "2\n"})
    github.requests.clear()
    async with dashboard() as screen:
        await screen.sees("! PR #7")
        await screen.press("?", "escape")
        await screen.pilot.pause()
        await screen.app.workers.wait_for_complete()
    assert len(reads_of_the_pull_request(github)) == 1
