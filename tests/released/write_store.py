"""Write stores/NAME.*: a store with a session in each state, its repository, and what this release reads from it."""

import json
import sqlite3
import sys
from contextlib import closing
from tempfile import TemporaryDirectory

from review_negotiator.core.model.draft import Draft
from review_negotiator.core.model.round import Response
from review_negotiator.core.usecases import fixes, moves, personal
from tests.released.pinning import living_in
from tests.released.stored import FILE, NEUTRAL, STORES, contents, relocate
from tests.support import specs
from tests.support.github import scripted_github
from tests.support.model_server import answers, fails, finding, returns, says, shell
from tests.support.proving import provable, with_python
from tests.support.world import BUGGY, FIXED


def _sessions(world):
    """Each judges its own uncommitted work, which the repository lacks and so must come from the store."""
    cases, with_objections = {}, set()

    def run(code, step, *args, agent=world.codex):
        agent.script(step)
        result = world.run(*args, "--json")
        assert result.code == code, result
        return result.json["session_id"]

    def begin(name, code, step, *args, files=None):
        files = files or {"calc.py": f"{BUGGY}# {name}\n"}
        for path, text in files.items():
            world.write(path, text)
        with world.store.writing() as db:  # the cases share a branch, and must not inherit from each other
            with_objections.update(id for (id,) in db.execute("SELECT id FROM sessions WHERE has_objections"))
            db.execute("UPDATE sessions SET has_objections = 0")
        cases[name] = {"id": run(code, step, *args, *(["--new"] if args[0] == "review" else [])), "files": files}
        return cases[name]["id"]

    objection = answers("request_changes", findings=[finding()], thought="**Reading the change**")
    upheld = answers("request_changes", rulings={"F1": "upheld"})

    world.codex.script(shell("cat calc.py"))
    id = begin("drafted", 10, objection, "review", "-m", "It divides.")
    cases["drafted"]["files"] = {"calc.py": (moved := f'"""Sums."""\n{BUGGY}')}
    world.write("calc.py", moved)
    run(10, upheld, "reply", id, "--fixed", "F1=Documented.")
    fixed = Response(finding="F1", disposition="fixed", note="Guarded.")
    personal.save_draft(world.store, id, Draft(round=2, body="Half a", responses={"F1": fixed}))

    flags = ["--model", "gpt-5.5", "--effort", "low", "--timeout", "600", "--focus", "Rounding", "--exclude", "*.lock"]
    begin("failed", 1, fails(429, type="usage_limit_reached", resets_at=4102444800), "review", *flags)

    id = begin("switched", 10, objection, "review")
    run(10, upheld, "reply", id, "--pushback", "F1=Callers check.", "--reviewer", "claude", agent=world.claude)

    begin("advised", 0, objection, "consult", "Is this safe?")

    id = begin("deadlocked", 11, objection, "review", "--max-rounds", "1")
    moves.decide(world.store, id, "proposer", "Callers check.")

    begin("agreed", 0, answers("approve"), "review", files={"calc.py": f"{FIXED}# agreed\n"})

    world.env["NEGOTIATOR_PART_SIZE"] = "1000"
    long = {"calc.py": f"{BUGGY}# panel\n", "sums.py": "".join(f"sum_{n} = {n} + {n}\n" for n in range(100))}
    refusal, panel = fails(400, type="invalid_request_error"), ["--reviewer", "codex,claude,gemini", "--max-parts", "1"]
    world.gemini.script(refusal)
    world.claude.script(objection)
    id = begin("panel", 1, objection, "review", *panel, files=long)
    assert world.run("turn", id, "--reviewer", "codex,claude").code == 0
    half_a_round = answers("request_changes", rulings={"F1": "upheld"}, findings=[finding("Sums overflow")])
    world.claude.script(refusal)
    run(1, half_a_round, "reply", id, "--pushback", "F1=Callers check.")
    (world.repo / "sums.py").unlink()
    del world.env["NEGOTIATOR_PART_SIZE"]

    replaced = answers("request_changes", findings=[finding(replacement="return a / b if b else None")])
    begin("commit", 10, replaced, "review", "--commit", "HEAD", "calc.py")
    with scripted_github(world) as github:
        github.comment({"path": "calc.py", "line": 1, "body": "Why these names?"}, "colleague")
        id = begin("pull_request", 10, objection, "review", "--pr", "7")
        assert world.run("post", id, "--yes").code == 0
        github.reply(github.comments[-1], "Callers check.")
        run(10, upheld, "reply", id)
        github.reply(github.comments[-1], "/defer Later.", "maintainer")
        run(10, upheld, "reply", id, "-d", "pushback", "-m", "Look again.")

    three = [finding(replacement="return a / b if b else None"), finding("No docstring", "minor"), finding("Slow")]
    id = begin("moves", 10, answers("request_changes", findings=three), "review")
    world.codex.script(says("Try `divide(1, 0)`."))
    assert world.run("ask", id, "F1", "Which input?").code == 0
    moves.decide(world.store, id, "proposer", "Tracked in a ticket.", "F3", defer=True)
    moves.comment(world.store, id, "calc.py", 1, "Name the arguments.")
    fixes.apply(world.store, id, "F1")
    world.claude.script(
        returns(
            {"summary": "", "responses": [{"finding": "F2", "disposition": "fixed", "note": "Done."}], "plan": None}
        )
    )
    assert world.run("auto", id, "--only", "F2", "-m", "One line.").code == 0
    cases["moves"]["files"] = {"calc.py": (world.repo / "calc.py").read_text()}

    with_python(world)
    proved = answers("request_changes", findings=[provable()])
    id = begin("proved", 10, proved, "review", "--prove", "--test", "cat calc.py")
    assert world.run("prove", id).code == 1
    begin("tests_fail", 10, answers("approve"), "review", "--prove", "--test", "exit 1")

    doubt = answers("request_changes", findings=[finding("No backup", file=None, line=1, quote="Drop the table.")])
    begin("plan", 10, doubt, "review", "--plan", "plan.md", files={"plan.md": "Drop the table.\n"})

    (world.folder / "spec.md").write_text(specs.SPEC)
    checked = specs.checks("request_changes", specs.DIVIDES, specs.LACKS_ZERO, guide=[specs.group("Core", "calc.py")])
    id = begin("spec", 10, checked, "review", "--spec", "../spec.md", "--token-budget", "1000000")
    run(0, says("Nobody does."), "ask", id, "calc.py:1", "Who calls this?")

    begin("taken_over", 10, objection, "review")
    cases["inherited"] = cases["taken_over"] | {"id": run(10, upheld, "review", "--new")}
    with world.store.writing() as db:
        db.executemany("UPDATE sessions SET has_objections = 1 WHERE id = ?", [(id,) for id in with_objections])
    return cases


def _runs(world):
    reports = [world.write(f"{role}.md", "# Feature: Dark mode\n").name for role in ("bold", "critique", "reducer")]
    world.codex.script(says("# Dark mode\n\n## Summary\n\nOne flag.\n"), fails(429, type="usage_limit_reached"))
    assert [world.run("consensus", *given).code for given in (reports, reports[:1])] == [0, 1]
    with closing(sqlite3.connect(world.state / FILE)) as db:
        ids = dict(db.execute("SELECT state, id FROM turns WHERE session_id IS NULL"))
    runs = {state: {"id": id} for state, id in ids.items()}
    for run in runs.values():
        for command in ("wait", "cancel"):
            result = world.run(command, run["id"], "--json")
            run[command] = {"code": result.code, "json": result.json}
    return runs


def main(name):
    store = STORES / f"{name}.sqlite3"
    if store.exists():
        sys.exit(f"{store} is there already, and a released store is never rewritten. Choose another name.")
    with TemporaryDirectory() as folder, living_in(folder) as world:
        world.make_change()
        personal.save_preference(world.store, "theme", "light")
        found = {"cases": _sessions(world), "runs": _runs(world), **contents()}
        text = json.dumps(found, indent=1).replace(str(world.folder), NEUTRAL)
        (STORES / f"{name}.json").write_text(text + "\n")
        world.git("bundle", "create", STORES / f"{name}.bundle", "main", "feature")
        with closing(sqlite3.connect(world.state / FILE)) as db, closing(sqlite3.connect(store)) as copy:
            db.backup(copy)
        relocate(store, world.folder, NEUTRAL)


if __name__ == "__main__":
    main(*sys.argv[1:])
