from review_negotiator.core.gate import staleness
from review_negotiator.core.usecases import moves, queries
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.screen import NARROW, dashboard
from tests.support.slow_github import held, reads_of_the_pull_request


async def test_outside_a_repository_it_says_what_to_do(empty_world):
    async with dashboard(size=NARROW) as screen:
        await screen.sees("no git repository", "No sessions here yet", "negotiator demo")
        await screen.press("enter", "n")
        await screen.sees("--plan")


async def test_sessions_that_need_you_come_first_as_they_change(world):
    waiting = manual.start()
    async with dashboard() as screen:
        done = manual.agreed()
        manual.review(waiting, findings=[{"severity": "major", "title": "Wrong", "body": ""}])
        await screen.sees(done, "your move")
        assert screen.text.index(waiting) < screen.text.index(done)
        await screen.press("enter")
        await screen.sees("F1 major")


async def test_the_selected_session_is_deleted(world):
    done, waiting = manual.agreed(), manual.objected()
    async with dashboard() as screen:
        await screen.sees(waiting, done)
        await screen.press("enter")
        await screen.sees("F1 major")
        await screen.press("escape")
        await screen.sees(waiting, done)
        await screen.press("j", "D", "enter")
        await screen.sees("1 session")
    assert [view.id for view in queries.listing(world.store, None)[0]] == [waiting]


async def test_a_session_that_is_deleted_while_open_leads_back_home(world):
    id = manual.objected()
    async with dashboard() as screen:
        await screen.sees(id)
        await screen.press("enter")
        await screen.sees("F1 major")
        await screen.press("r")
        await screen.sees("Disposition")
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
    async with dashboard(size=NARROW) as screen:
        head = world.git("rev-parse", "HEAD")[:8]
        await screen.sees(f"commit {head}  Divide [bold]two␛[2J numbers", "staged on feature  My case.")


async def test_a_stale_agreement_is_marked_until_a_visit_finds_it_whole_again(world):
    manual.agreed()
    extra = world.write("new.py", "1\n")
    async with dashboard(size=NARROW) as screen:
        await screen.sees("! feature ← main", "stale", "1 file changed since the agreement")
        await screen.press("enter")
        extra.unlink()
        await screen.press("escape")
        await screen.sees("✓ feature ← main", without="stale")


async def test_only_the_agreements_in_view_are_looked_at_and_each_once(world, monkeypatch):
    oldest, *newer = (manual.agreed() for _ in range(4))
    looked_at = []
    monkeypatch.setattr(staleness, "stale", lambda store, session: looked_at.append(session.session_id) or ["calc.py"])
    async with dashboard(size=(80, 10)) as screen:
        await screen.until(lambda: screen.text.count("! feature") == 3)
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
