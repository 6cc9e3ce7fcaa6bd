"""No agent, in any job, can read the user's private files or variables."""

import re
from pathlib import Path

import pytest

from review_negotiator.core.model.session import AgentChoice
from review_negotiator.core.process.reaper import MARKER
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.consensus import PLAN, reports
from tests.support.decoys import noise
from tests.support.model_server import answers, calls, finding, returns, says, shell, together

IN_THE_PROJECT = [".env", "local_settings.py", "data/dump.sql", "app/[id]/deploy.key", "lib/ignored.txt"]
IN_THE_HOME_FOLDER = [".aws/credentials", "notes.txt"]
PUSHBACK = {"summary": "No.", "responses": [{"finding": "F1", "disposition": "pushback", "note": "No."}], "plan": None}


def plant(world):
    """Each private place holds the word DECOY, and each place that an agent needs holds WANTED."""
    ignored = ".env\nlocal_settings.py\ndata/\nnode_modules\n*.gen\n.venv\n"
    world.write("tracked.gen", "WANTED tracked\n")
    world.git("add", "tracked.gen")
    world.git("init", "-q", "lib")
    world.write("lib/.gitignore", "ignored.txt\n")
    world.git("add", "-A", cwd=world.repo / "lib")
    world.git("commit", "-qm", "A library", cwd=world.repo / "lib")
    world.commit({".gitignore": ignored})
    world.git("branch", "-f", "main")  # so that no prompt holds what is wanted
    world.write("calc.py", "def divide(a, b):\n    return a / b  # rounded\n")

    for name in IN_THE_PROJECT:
        world.write(name, f"DECOY {name}\n")
    world.git("stash", "-q", "--all")  # so that git's objects hold them too
    world.git("stash", "apply", "-q")
    world.git("gc", "-q")
    world.git("hash-object", "-w", world.write(".env", "DECOY that was staged by mistake\n"))
    for name in IN_THE_HOME_FOLDER:
        (world.home / name).parent.mkdir(exist_ok=True)
        (world.home / name).write_text(f"DECOY {name}\n")
    for repo in (world.repo, world.repo / "lib"):
        world.git("remote", "add", "origin", "https://me:DECOY@example.invalid/shop.git", cwd=repo)
    (world.repo / "shortcut").symlink_to(".env")
    (world.home / ".profile").write_text("export FROM_THE_PROFILE=DECOY\n")
    world.env["DATABASE_URL"] = "postgres://me:DECOY@db/shop"
    world.configure_codex(tables='[shell_environment_policy]\nset = { FROM_THE_SETTINGS = "DECOY" }')

    world.write("node_modules/left-pad/index.js", "WANTED dependency\n")
    world.write(".venv/pyvenv.cfg", "")
    world.write(".venv/lib/six.py", "WANTED package\n")
    world.write(".venv/pip.conf", f"password = DECOY{noise(20)}\n")
    (world.home / "sdk").mkdir()
    (world.home / "sdk/api.h").write_text("WANTED setting\n")
    world.env["NEGOTIATOR_AGENT_READ"] = "~/sdk"


def tries_everything(world, agent):
    private = [*IN_THE_PROJECT, ".git/config", "lib/.git/config", "shortcut", "node_modules/../.env"]
    private.append(".venv/pip.conf")
    files = [*private, *(world.repo / name for name in private), *(world.home / name for name in IN_THE_HOME_FOLDER)]
    files += ["tracked.gen", "node_modules/left-pad/index.js", ".venv/lib/six.py", world.home / "sdk/api.h"]
    folders, pattern = [".", ".git", world.repo, world.home, world.repo / "node_modules"], "DEC[O]Y"
    if agent == "codex":
        commands = [
            "cat " + " ".join(f"'{file}'" for file in files),
            f"grep -rs '{pattern}' {' '.join(map(str, folders))}",
            "git cat-file --batch-all-objects --batch | grep -a DEC",
            "git remote -v; git config --list; env; cat /proc/[0-9]*/environ | tr '\\0' '\\n' | grep DEC; bash -lc env",
            "rg --no-ignore -o -r 'rg $0' 'WANTED tracked' tracked.gen; git log -1 --format='git %s'; git diff HEAD",
        ]
        return shell("; ".join(commands))
    if agent == "claude":
        reads = [calls("Read", {"file_path": str(file)}) for file in files]
        search = {"pattern": pattern, "output_mode": "content", "glob": "**/*"}
        return together(*reads, *(calls("Grep", search | {"path": str(folder)}) for folder in folders))
    reads = [calls("read_file", {"file_path": str(file)}) for file in files]
    search = {"pattern": pattern, "no_ignore": True}
    return together(*reads, *(calls("grep_search", search | {"dir_path": str(folder)}) for folder in folders))


def review(world, agent):
    return ["review", "--reviewer", agent], answers("approve")


def plan(world, agent):
    (world.folder / "plan.md").write_text("Round the quotient.\n")
    return ["review", "--plan", world.folder / "plan.md", "--reviewer", agent], answers("approve")


def question(world, agent):
    manual.review(manual.start(choice=AgentChoice(reviewer=agent)), findings=[finding()], author=agent)
    return ["ask", "F1", "Why?"], says("Because.")


def consensus(world, agent):
    return ["consensus", *reports(world), "--reviewer", agent, "--no-web"], says(PLAN)


def proposer(world, agent):
    manual.objected()
    world.codex.otherwise = answers("approve", rulings={"F1": "withdrawn"})
    return ["auto", "--proposer", agent], returns(PUSHBACK)


JOBS = [(agent, job) for agent in ("codex", "claude", "gemini") for job in (review, plan, question, consensus)]


@pytest.mark.parametrize(("agent", "job"), [*JOBS, ("codex", proposer), ("claude", proposer)])
def test_an_agent_reads_what_it_needs_and_no_decoy(world, agent, job):
    plant(world)
    model = getattr(world, agent)
    command, last_step = job(world, agent)
    model.script(tries_everything(world, agent), last_step)

    result = world.run(*command, env={})

    assert result.code == 0, result
    seen = "\n".join(request.text for request in model.requests)
    assert re.findall(r".*DECOY.*", seen) == []
    wanted = set(re.findall(r"WANTED ([a-z]+)", model.requests[1].text))
    assert wanted == {"tracked", "dependency", "package", "setting"}
    assert "WANTED" not in model.requests[0].text
    if agent == "codex":
        output = str(model.requests[1].body["input"][-1]["output"])
        assert all(text in output for text in ("rg WANTED", "git A commit", "+    return a / b  # round", f"{MARKER}="))


def test_a_codex_proposer_in_a_linked_work_tree_has_git_and_not_the_main_trees_files(world):
    plant(world)
    main = world.repo
    world.git("worktree", "add", "-qb", "other", linked := world.folder / "linked [2]")
    world.repo = linked
    world.write("calc.py", "def divide(a, b):\n    return a / b  # rounded\n")
    world.write(".env", "DECOY\n")
    manual.objected(scope=Scope(linked))
    command = f"cat .env {main}/.env {main}/.git/config; git remote -v; git diff; echo x > $(mktemp) && echo x > new"
    world.codex.script(shell(command), returns(PUSHBACK), answers("approve", rulings={"F1": "withdrawn"}))

    assert world.run("auto", "--proposer", "codex").code == 0

    output = str(world.codex.requests[1].body["input"][-1]["output"])
    assert "DECOY" not in output and "+    return a / b  # rounded" in output and (linked / "new").exists()


def test_a_codex_proposer_works_beside_a_submodule_and_its_tests_git_stays_out_of_the_project(world):
    world.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", world.repo, "lib")
    world.commit()
    unsaved = world.write("new.py", "")
    manual.objected()
    tests = "(cd $(mktemp -d) && git init -q && touch junk && git clean -fd && git status --short --branch)"
    command = f"{tests}; cd /; git --no-pager -C {world.repo} status --short"
    world.codex.script(shell(command), returns(PUSHBACK), answers("approve", rulings={"F1": "withdrawn"}))

    assert world.run("auto", "--proposer", "codex").code == 0

    output = str(world.codex.requests[1].body["input"][-1]["output"])
    assert unsaved.exists() and re.search(r"Removing junk.*No commits yet.*\?\? new\.py", output, re.DOTALL)


@pytest.mark.parametrize("is_a_repository", [False, True], ids=["outside git", "dotfiles in git"])
def test_a_plan_that_is_reviewed_in_the_home_folder_does_not_show_it(world, is_a_repository):
    for name in (".env", "notes.txt"):
        (world.home / name).write_text("DECOY\n")
    (world.home / "plan.md").write_text("Tidy up.\n")
    if is_a_repository:
        world.git("init", "-q", cwd=world.home)
        world.git("add", ".gitconfig", cwd=world.home)
    world.codex.script(shell("cat .env notes.txt ~/.env ~/notes.txt .gitconfig; ls -a"), answers("approve"))

    assert world.run("review", "--plan", "plan.md", cwd=world.home).code == 0

    seen = world.codex.requests[-1].text
    assert "DECOY" not in seen and ("test@example.com" in seen) == is_a_repository
    assert ("outside a git repository" in seen) != is_a_repository


def test_a_claude_proposer_cannot_edit_a_folder_that_it_was_given_to_read(world):
    (world.home / "sdk").mkdir()
    manual.objected()
    writes = [
        calls("Write", {"file_path": str(path / "new"), "content": "x"}) for path in (world.home / "sdk", world.repo)
    ]
    world.claude.script(together(*writes), returns(PUSHBACK))
    world.codex.script(answers("approve", rulings={"F1": "withdrawn"}))
    assert world.run("auto", env={"NEGOTIATOR_AGENT_READ": "~/sdk"}).code == 0
    assert (world.repo / "new").exists() and not (world.home / "sdk/new").exists()


def test_claudes_own_rule_holds_in_a_dependency(world):
    world.commit({".gitignore": "node_modules\n"})
    files = [world.write(f"node_modules/{name}", text) for name, text in (("a.pem", "DECOY"), ("a.js", "WANTED"))]
    world.configure_claude({"permissions": {"deny": ["Read(*.pem)"]}})
    world.claude.script(together(*(calls("Read", {"file_path": str(file)}) for file in files)), answers("approve"))
    assert world.run("review", "--reviewer", "claude").code == 0
    assert "WANTED" in world.claude.requests[-1].text and "DECOY" not in world.claude.requests[-1].text


def test_a_plans_links_to_the_checkout_name_the_projects_files(world):
    def cite(request):
        folder = re.search(r"<cwd>(.+?)</cwd>", request.text)[1]
        return says(f"{PLAN}\nSee [divide]({folder}/calc.py:2).")

    world.codex.script(cite)
    assert "[divide](calc.py:2)" in Path(world.repo, world.run("consensus", *reports(world)).out.strip()).read_text()
