"""One walk through the commands that fills every field of their JSON, and meets every exit code."""

import json
import re
import signal

from tests.released.shapes import outline, shape
from tests.support import manual, posting, specs
from tests.support.github import scripted_github
from tests.support.model_server import Gate, answers, fails, finding, returns, says
from tests.support.world import FIXED, finish, until

FINDINGS = [
    finding(suggestion="Guard it."),
    finding("No tests", file=None, line=None, quote=None),
    finding("No docstring", "nit", line=None, quote=None),
]
REFUSED_MODEL = fails(400, code="model_not_found", message="That model is retired.")


class Tour:
    def __init__(self, world):
        self.world = world
        self.results = {}  # by step
        self.kinds = {}  # of the JSON that a step printed
        world.make_change()
        world.write(".env", "SKIPPED=1\n")
        world.write("logo.bin", b"\0\1")
        world.write("plan.md", "# Plan\n\nDrop the table.\n")
        self._notified = world.folder / "notified.jsonl"
        world.configure(f"notify = ['sh', '-c', 'cat >> {self._notified}']")
        self._before_a_review()
        self._to_deadlock()
        self._to_agreement()
        self._through_failures()
        self._to_advice()
        self._against_a_spec()
        self._to_consensus()
        self._tidying_up()
        until(lambda: not world.processes())
        self.notifications = [json.loads(line) for line in self._notified.read_text().splitlines()]

    def samples(self, kind):
        return [self.results[step].json for step, it in self.kinds.items() if it == kind]

    def shapes(self):
        """`list` is left out, since it prints an array of sessions."""
        printed = {kind: shape(self.samples(kind)) for kind in sorted(set(self.kinds.values()) - {"list"})}
        return printed | {"notification": shape(self.notifications)}

    def schemas(self):
        """Those that the agents sent on to their models. Strict mode makes every field required."""
        proposing, reviewing = (
            next(tool["input_schema"] for tool in request.body["tools"] if tool["name"] == "StructuredOutput")
            for request in (self.world.claude.requests[0], self.world.claude.requests[-1])
        )
        sent = {
            "codex as reviewer": self.world.codex.requests[0].body["text"]["format"]["schema"],
            "codex with a spec": next(it for it in self.world.codex.requests if specs.SPEC in it.text).body["text"][
                "format"
            ]["schema"],
            "claude as reviewer": reviewing,
            "claude as proposer": proposing,
        }
        return {name: outline(schema, with_required=False) for name, schema in sent.items()}

    def _run(self, step, kind, *args, **options):
        result = self.world.run(*args, *([] if args[0] == "export" else ["--json"]), **options)
        self.results[step], self.kinds[step] = result, kind
        return result

    def _before_a_review(self):
        self._run("setup, ready", "setup", "setup")
        self._run("review, dry run", "dry run", "review", "--dry-run")
        self._run("review, dry run of a plan", "dry run", "review", "--dry-run", "--plan", "plan.md")
        self._run("check, never reviewed", "check", "check")
        self._run("show, no such session", "refusal", "show", "nothing")
        self._run("review, bad usage", "refusal", "review", "--no-such-flag")

    def _to_deadlock(self):
        self.world.codex.script(
            answers("request_changes", findings=FINDINGS), answers("request_changes", rulings={"F1": "upheld"})
        )
        flags = ["--max-rounds", "2", "--model", "gpt-5.5", "--effort", "low", "--focus", "Zero", "--exclude", "*.lock"]
        self._run("review, changes requested", "session", "review", *flags)
        self._run("reply, deadlocked", "session", "reply", "--fixed", "F1")  # nothing changed: a flag, and notices
        self._run("wait, deadlocked", "session", "wait")
        self._run("reply, out of turn", "refusal", "reply", "-d", "revised")
        self._run("export, SARIF of a dispute", "sarif", "export", "--format", "sarif")
        self._run("decide, a nit", "session", "decide", "F3", "--defer")
        self._run("list, deferred", "deferred findings", "list", "--deferred")
        self._run("decide", "session", "decide", "--for", "proposer", "-m", "It is fine.")
        self._run("check, accepted", "check", "check")
        self._run("export", "session", "export", "--format", "json")
        self._run("export, SARIF", "sarif", "export", "--format", "sarif")
        self.world.write("calc.py", FIXED)
        self._run("check, edited since", "check", "check")
        self._run("export, stale", "session", "export", "--format", "json")
        self._run("export, SARIF, stale", "sarif", "export", "--format", "sarif")

    def _to_agreement(self):
        ids = ("F1", "F2", "F3")
        responses = [{"finding": id, "disposition": "fixed", "note": "Done."} for id in ids]
        self.world.claude.script(returns({"summary": "Fixed.", "responses": responses, "plan": None}))
        self.world.codex.script(answers("approve", rulings=dict.fromkeys(ids, "resolved")))
        self._run("extend", "session", "extend")
        self._run("auto, agreed", "session", "auto")
        self._run("close", "session", "close")
        self._run("wait, closed after agreement", "session", "wait")

    def _through_failures(self):
        self.world.codex.script(gate := Gate())
        self._run("review, detached", "session", "review", "--plan", "plan.md", "--detach")
        gate.wait()
        waiting = self.world.spawn("wait")
        waiting.stderr.readline()  # it has begun to follow the turn
        waiting.send_signal(signal.SIGINT)
        self.results["wait, interrupted"] = finish(waiting)
        self._run("cancel", "session", "cancel")
        gate.release()
        self._run("wait, cancelled", "session", "wait")
        self.world.codex.script(says("Prose."), says("Prose."))
        self._run("turn, failed", "session", "turn")
        self.world.codex.script(answers("request_changes", findings=[finding(file=None, line=3, quote="Drop")]))
        self._run("turn, changes requested", "session", "turn")
        self.world.codex.script(REFUSED_MODEL)
        self._run("reply, failed", "session", "reply", "-d", "revised")  # its flag names no finding
        self._run("close, without a verdict", "session", "close")
        self._run("wait, closed without a verdict", "session", "wait")

    def _to_advice(self):
        self.world.claude.script(answers("request_changes", findings=[finding(file=None, line=1, quote="Safe")]))
        outside = self.world.folder / "tmp"  # no branch, and no base
        self._run("consult, advised", "session", "consult", "Safe?", "--reviewer", "claude", cwd=outside)

    def _against_a_spec(self):
        spec = self.world.folder / "spec.md"
        spec.write_text(specs.SPEC)
        reported = specs.DIVIDES, specs.LACKS_ZERO, specs.requirement("Be fast.", "unclear")
        self.world.codex.script(specs.checks("request_changes", *reported), says("Because."))
        self._run("review, dry run with a spec", "dry run", "review", "--spec", spec, "--dry-run")
        self._run("review, with a spec", "session", "review", "--spec", spec)
        self._run("export, SARIF with a spec", "sarif", "export", "--format", "sarif")
        self._run("ask, about a line", "question", "ask", "calc.py:1", "Why?")
        self._run("delete, with a spec", "delete", "delete")

    def _to_consensus(self):
        reports = [self.world.write(f"issue-7-{role}.md", "# Feature: Dark mode\n") for role in ("a", "b", "c")]
        self.world.codex.script(says("# Dark mode\n\nOne flag.\n"))
        plan = self._run("consensus", "consensus", "consensus", *reports).json["path"]
        self.world.commit({"limits.py": "low = 1\nhigh = 2\n"})
        with scripted_github(self.world) as github:
            self._run("publish", "publish", "publish", plan, "--yes")
            self._on_a_pull_request(github)
        self.world.codex.script(gate := Gate())
        planning = self.world.spawn("consensus", "7")
        gate.wait()
        planning.send_signal(signal.SIGINT)
        self.results["consensus, interrupted"] = interrupted = finish(planning)
        id = re.search(r"negotiator cancel (\w+)", interrupted.err)[1]
        self._run("cancel, a consensus", "cancelled consensus", "cancel", id)
        gate.release()
        self._run("wait, a cancelled consensus", "refusal", "wait", id)

    def _on_a_pull_request(self, github):
        on_two_lines = finding(file="limits.py", line=1, quote="low = 1\nhigh = 2", replacement="low = 0\nhigh = 9")
        id = posting.objected(on_two_lines)
        self._run("post, dry run", "post", "post", "--dry-run")
        self._run("post, not approved", "refusal", "post")
        self._run("post", "post", "post", "--yes")
        github.may_resolve = False  # for a caution
        github.reply(github.comments[0], "Callers check it.")
        manual.reply(id)
        manual.review(id, "approve", rulings={"F1": "withdrawn"})
        self._run("post, a later round", "post", "post", "--yes")
        self._run("post, again", "post", "post")
        self._run("show, a pull request", "session", "show")
        self._run("delete, a pull request", "delete", "delete")

    def _tidying_up(self):
        self._run("list", "list", "list", "--all")
        self._run("stats", "stats", "stats", "--all")
        id = manual.start()  # no command leaves a session without a turn
        self._run("show", "session", "show")
        manual.review(id, "approve")
        self._run("show, reviewed by hand", "session", "show")
        self._run("delete", "delete", "delete")
        (self.world.bin / "codex").unlink()
        self._run("setup, not ready", "setup", "setup", "--reviewer", "codex")
        self._run("consensus, failed", "refusal", "consensus", "7", "--reviewer", "codex")
