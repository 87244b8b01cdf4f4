"""An agent whose tool calls really happen, between its real hooks."""

import subprocess
import sys
import uuid
from pathlib import Path
from typing import NamedTuple

from tests.hooks.support import SILENCE, Heard

IDENTITY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "test"), ("EMAIL", "test@example.invalid"))
}


class Outcome(NamedTuple):
    before: Heard
    after: Heard = SILENCE
    done: subprocess.CompletedProcess | None = None

    @property
    def is_stopped(self):
        return self.before.kind in ("deny", "ask")


class Agent:
    """A Claude Code session. With `approved`, the user says yes to what is put to them."""

    def __init__(self, sessions, name, cwd=None):
        self.name = name
        self.session = sessions.make("claude", env={"PI_ENSEMBLE_AGENT": name}, cwd=cwd)
        self.fire = self.session.fire
        self.foresee = self.session.shell

    def call(self, tool, tool_input, act, approved=False):
        fields = {"tool_name": tool, "tool_input": tool_input, "tool_use_id": uuid.uuid4().hex}
        before = self.fire("PreToolUse", **fields)
        if before.kind == "deny" or (before.kind == "ask" and not approved):
            return Outcome(before)
        done = act()
        return Outcome(before, self.fire("PostToolUse", **fields), done)

    def bash(self, command):
        """Run a command in the session's shell, with no hook around it."""
        env = {**self.session.project.environ, **self.session.shell_env, **IDENTITY}
        env["PATH"] += f":{Path(sys.executable).parent}"
        words = ["bash", "-c", command]
        return subprocess.run(words, cwd=self.session.cwd, env=env, capture_output=True, text=True)

    def shell(self, command, approved=False):
        return self.call("Bash", {"command": command}, lambda: self.bash(command), approved)

    def read(self, path):
        self.fire("PostToolUse", tool_name="Read", tool_input={"file_path": self._locate(path)})

    def write(self, path, text):
        def act():
            (self.session.cwd / path).write_text(text)

        return self.call("Write", {"file_path": self._locate(path)}, act)

    def append(self, path, text):
        def act():
            with open(self._locate(path), "a") as file:
                file.write(text)

        return self.call("Edit", {"file_path": self._locate(path)}, act)

    def end_turn(self):
        return self.fire("Stop")

    def leave(self):
        self.fire("SessionEnd", reason="other")

    def _locate(self, path):
        return str(self.session.cwd / path)


def find_advice(text, label):
    """Give the command that follows `label` on its line."""
    return text.partition(label)[2].partition("\n")[0].strip()
