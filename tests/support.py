"""Using the product as its users do: real processes, files and git, in a temporary folder."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from ensemble import Ledger
from tests import in_process

REPOSITORY = Path(__file__).resolve().parent.parent
COMMAND = [sys.executable, "-m", "ensemble"]
_START_UP = {"PYTHONPATH": str(REPOSITORY), "LANG": "C.UTF-8"}
WINDOWS_NEEDS = ("SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP", "TMP")


def wait_until(condition, seconds=60):
    """Give the first true value of `condition`, or fail."""
    end = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < end, f"still not so after {seconds} s: {condition}"
        time.sleep(0.01)
    return found


class Clock:
    """A clock that moves only when told to."""

    def __init__(self, now=1_800_000_000.0):
        self.now = now

    def __call__(self):
        return self.now


class Project:
    def __init__(self, root, home):
        self.root = root
        self.folder = root / ".pi-ensemble"
        self.journal = self.folder / "audit.jsonl"
        # For `Popen`, in every command.
        self.options = {}
        self.environ = {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "USER": "dev",
            "LANG": "C.UTF-8",
            "PYTHONPATH": str(REPOSITORY),
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        if os.name == "nt":
            self.environ |= {name: os.environ[name] for name in WINDOWS_NEEDS if name in os.environ}
            self.environ["USERPROFILE"] = str(home)

    def open(self, **options):
        """Open the ledger through the Python API."""
        return Ledger(self.root, **{"cwd": self.root, "environ": self.environ, **options})

    def start(self, *words, cwd=None, env=None, program=COMMAND, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **self.options, **options}
        return subprocess.Popen(
            [*program, *map(str, words)],
            cwd=cwd or self.root,
            env={**self.environ, **(env or {})},
            **{"stdin": subprocess.DEVNULL, "encoding": "utf-8", **options},
        )

    def run(self, *words, code=0, stdin=b"", cwd=None, env=None, **options):
        """Run a command and check its exit code, unless `code` is None.

        It gets a process of its own only with `program` or another option of `Popen`, or with
        variables that Python reads as it starts.
        """
        stdin = stdin.encode() if isinstance(stdin, str) else stdin
        environ = {**self.environ, **(env or {})}
        names = (name for name in environ if name.startswith(("PYTHON", "LANG", "LC_")))
        is_usual = {name: environ[name] for name in names} == _START_UP
        if options or self.options or not (is_usual and in_process.is_possible()):
            options |= {"cwd": cwd, "env": env, "stdin": subprocess.PIPE, "encoding": None}
            process = self.start(*words, **options)
            out, err = process.communicate(stdin, 120)
            status = process.returncode
        else:
            line = map(str, words)
            status, out, err = in_process.run_here(line, cwd or self.root, environ, stdin)
        result = subprocess.CompletedProcess(
            words, status, (out or b"").decode(), (err or b"").decode()
        )
        assert "Traceback" not in result.stderr, result.stderr
        assert code in (None, result.returncode), result
        return result

    def json(self, *words, **options):
        return json.loads(self.run(*words, "--json", **options).stdout)

    def send(self, sender, recipient, body, *words, **options):
        return self.json("send", recipient, body, "--from", sender, *words, **options)["messageId"]

    def events(self):
        return [json.loads(line) for line in self.journal.read_text("utf-8").splitlines()]

    def append(self, *events):
        """Append events as a v1 program does: with no lock, and no care for the index."""
        with self.journal.open("a", encoding="utf-8", newline="") as file:
            for event in events:
                record = {"ts": "2026-01-01T00:00:00.000Z", **event}
                file.write(json.dumps(record, separators=(",", ":")) + "\n")

    def write(self, path, text=""):
        target = self.root / path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(text, encoding="utf-8", newline="")
        return target

    def read(self, name):
        """Read a file of the ledger."""
        return (self.folder / name).read_text("utf-8")

    def git(self, *words, cwd=None):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        return subprocess.run(
            ["git", *identity, *map(str, words)],
            cwd=cwd or self.root,
            env=self.environ,
            check=True,
            capture_output=True,
            text=True,
        ).stdout

    def commit_all(self):
        self.git("init", "-q", "-b", "main")
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "start")

    def add_worktree(self, path, branch):
        self.git("worktree", "add", "-q", "-b", branch, path)
        return (self.root / path).resolve()
