"""A user's machine in a folder: its own HOME, a clean environment, a repository, and agents on scripted models."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from review_negotiator.core.store.database import Store
from tests.support.model_server import Gate, ModelServer, answers, finding

PROJECT = Path(__file__).parents[2]
AGENTS = PROJECT / os.environ.get("TEST_AGENTS", "tests/agents") / "node_modules" / ".bin"
NEGOTIATOR = Path(sys.executable).with_name("negotiator")
SECRET_RULES = str(PROJECT / ".pytest_cache" / "secret-rules")  # shared, since compiling them takes seconds
BUGGY = "def divide(a, b):\n    return a / b\n"
FIXED = "def divide(a, b):\n    if b == 0:\n        return None\n    return a / b\n"

# What agents and git hooks run. PATH holds only these, so no agent that the machine already had can be found.
_TOOLS = (
    "git git-lfs git-upload-pack git-receive-pack node sh bash env true cat ls sed grep head seq sleep touch rm uname"
    " dirname"
)


def until(condition, seconds=60):
    """The condition's value, once it is true."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


def fingerprint(folder):
    """Every file under a folder, .git included, by content."""
    files = (path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    return {str(path.relative_to(folder)): hashlib.sha256(path.read_bytes()).hexdigest() for path in files}


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class World:
    def __init__(self, folder, preloaded=None):
        self._preloaded = preloaded
        self.folder = folder = folder.resolve()
        self.home, self.repo, self.bin, self.state = (folder / name for name in ("home", "repo", "bin", "state"))
        self.store = Store(self.state)
        self.codex, self.claude, self.gemini = ModelServer(), ModelServer(), ModelServer()
        for path in (self.home / ".codex", self.repo, self.bin, folder / "tmp"):
            path.mkdir(parents=True)
        for tool in _TOOLS.split():
            if path := shutil.which(tool):
                (self.bin / tool).symlink_to(path)
        for program in (AGENTS / "codex", AGENTS / "claude", AGENTS / "gemini", NEGOTIATOR):
            assert program.exists(), f"{program} is missing: run `make test`"
            (self.bin / program.name).symlink_to(program)
        self.env = {
            "HOME": str(self.home),
            "PATH": str(self.bin),
            "TMPDIR": str(folder / "tmp"),  # Codex refuses a HOME inside the temporary folder
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "TZ": "UTC",
            "NEGOTIATOR_HOME": str(self.state),
            "GIT_CONFIG_NOSYSTEM": "1",
            "SCRIPTED_KEY": "dummy",
            "ANTHROPIC_BASE_URL": self.claude.url,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "GOOGLE_GEMINI_BASE_URL": self.gemini.url,
            "GEMINI_API_KEY": "dummy",
        }
        (self.home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n")
        self.configure_codex()
        self.configure_gemini()

    def configure(self, content):
        path = self.home / ".config/review-negotiator/config.toml"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode())
        return path

    def configure_codex(self, top="", tables=""):
        (self.home / ".codex" / "config.toml").write_text(
            f'model_provider = "scripted"\n{top}\n[analytics]\nenabled = false\n'
            f'[model_providers.scripted]\nname = "scripted"\nbase_url = "{self.codex.url}/v1"\n'
            f'env_key = "SCRIPTED_KEY"\nrequest_max_retries = 0\nstream_max_retries = 2\n{tables}'
        )

    def configure_claude(self, settings, path=None):
        path = path or self.home / ".claude" / "settings.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(settings))

    def configure_gemini(self, **settings):
        """By default it names a model, or Gemini would first ask another which one to use."""
        usual = {"model": {"name": "gemini-2.5-pro"}, "general": {"maxAttempts": 2}}
        usual["security"] = {"auth": {"selectedType": "gemini-api-key"}}
        (self.home / ".gemini").mkdir(exist_ok=True)
        (self.home / ".gemini" / "settings.json").write_text(json.dumps(usual | settings))

    def git(self, *args, cwd=None, check=True):
        done = subprocess.run(["git", *args], cwd=cwd or self.repo, env=self.env, capture_output=True)
        assert not (check and done.returncode), done.stderr
        return done.stdout.decode(errors="replace").strip()

    def write(self, name, content):
        path = self.repo / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def commit(self, files=None):
        for name, content in (files or {}).items():
            self.write(name, content)
        self.git("add", "-A")
        self.git("commit", "-qm", "A commit")
        return self.git("rev-parse", "HEAD")

    def make_change(self):
        """The branch `feature`, on which calc.py has a fault."""
        self.git("init", "-qb", "main")
        self.commit({"README.md": "# calc\n", "calc.py": "def divide(a, b):\n    pass\n"})
        self.git("switch", "-qc", "feature")
        self.commit({"calc.py": BUGGY})

    def stand_in(self, name, script):
        """Replace an agent with a script, for a fault that the real one can't be made to show."""
        (self.bin / name).unlink(missing_ok=True)
        (self.bin / name).write_text(f"#!{sys.executable}\n{script}")
        (self.bin / name).chmod(0o755)

    def faulty_codex(self, script):
        """A stand-in that passes the checks before a turn, and then runs the script."""
        checks = "if 'exec' not in sys.argv: print('[]'); sys.exit()"
        self.stand_in("codex", f"import json, os, subprocess, sys, time\n{checks}\n{script}")

    def faulty_git(self, script):
        """A stand-in that runs the script, and then becomes the real git."""
        real_git = os.path.realpath(self.bin / "git")
        self.stand_in("git", f"import os, sys, time\n{script}\nos.execv({real_git!r}, sys.argv)")

    def spawn(self, *args, cwd=None, env=None, unprivileged=False, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        command = [self.bin / "negotiator", *args]
        if unprivileged and os.geteuid() == 0:  # root ignores file modes
            command = [shutil.which("setpriv", path=os.defpath), "--bounding-set=-all", *command]
        return subprocess.Popen(command, cwd=cwd or self.repo, env=self.env | (env or {}), **pipes | options)

    def run(self, *args, stdin=b"", cwd=None, **options):
        """Any option, such as `env={}`, gets a process that starts from nothing."""
        if options or self._preloaded is None:
            return finish(self.spawn(*args, cwd=cwd, **options), stdin)
        return _result(*self._preloaded.run(args, cwd or self.repo, self.env, os.fsencode(stdin)))

    def request_changes(self, *args, findings=None):
        """A session, by the real Codex, that awaits the proposer."""
        self.codex.script(answers("request_changes", findings=findings or [finding()]))
        result = self.run("review", "--new", "--json", *args)
        assert result.code in (10, 11), result
        return result.json

    def held_turn(self, *args, then=None):
        """A session whose turn is running, and the gate at which the model holds it."""
        self.codex.script(gate := Gate(then or answers("approve")))
        session = self.run("review", "--new", "--detach", "--json", *args).json
        gate.wait()
        return session, gate

    def processes(self):
        """Every living process that was started in this world."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("HOME") == str(self.home) and process != psutil.Process():
                    found.append(process)
        return found

    def end(self):
        for process in self.processes():
            with suppress(psutil.Error):
                process.kill()
        for server in (self.codex, self.claude, self.gemini):
            server.stop()
        self.store.close()


def finish(process, stdin=b""):
    out, err = process.communicate(stdin.encode() if isinstance(stdin, str) else stdin, timeout=200)
    return _result(process.returncode, out, err)


def _result(code, out, err):
    result = Result(code, out.decode(), err.decode())
    assert "Traceback" not in result.err, result.err
    return result
