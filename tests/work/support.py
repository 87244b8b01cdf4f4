"""Agents whose tool calls really run, between the hooks that Claude Code would fire.

The hooks run in this process, to keep hundreds of calls cheap. `test_processes.py` uses real ones.
"""

import itertools
import os
import subprocess
import time

from ensemble.hooks.dispatch import respond
from ensemble.runtimes import load_runtime
from ensemble.sessions.signals import Origin
from ensemble.store.changes.queries import list_losses
from ensemble.store.project import Project
from ensemble.work.owners import list_uncommitted

APP = "".join(f"line {number}\n" for number in range(1, 21))
IDENTITY = "[user]\nname = test\nemail = test@example.invalid\n[maintenance]\nauto = false\n"
_CLAUDE = load_runtime("claude")
_NUMBERS = itertools.count()


def run_shell(project, command, cwd=None):
    """Run a command as the person would, or as a tool does between its two hooks."""
    done = subprocess.run(
        ["sh", "-c", command], cwd=cwd or project.root, env=project.environ, capture_output=True
    )
    return done.stdout.decode()


class Agent:
    def __init__(self, project, name, cwd=None):
        self.project, self.name, self.cwd = project, name, cwd or project.root
        self.session_id = f"{name}-{next(_NUMBERS)}"
        self.clock = time.time
        self.seconds_left = None
        self.answer = None
        self.fire("SessionStart", source="startup")

    def fire(self, name, **fields):
        """Give the text of the hook's answer."""
        payload = {"session_id": self.session_id, "cwd": str(self.cwd), "hook_event_name": name}
        environ = {"PI_ENSEMBLE_AGENT": self.name}
        deadline = None if self.seconds_left is None else time.monotonic() + self.seconds_left
        answers = []
        respond(
            Project(
                self.project.root,
                cwd=self.cwd,
                environ=self.project.environ,
                clock=self.clock,
                deadline=deadline,
            ),
            _CLAUDE.TRAITS,
            _CLAUDE.read_event(payload | fields, environ),
            environ=environ,
            find_origin=lambda: Origin(os.getpid(), is_shared=False),
            emit=answers.append,
        )
        self.answer = answers[0] if answers else None
        return answers[0].text if answers else ""

    def begin(self, tool, **tool_input):
        """Start a call. Where it is put to the user, they agree."""
        call = {"tool_name": tool, "tool_input": tool_input, "tool_use_id": f"t{next(_NUMBERS)}"}
        text = self.fire("PreToolUse", **call)
        assert not (self.answer and self.answer.kind == "deny"), text
        call["heard"] = text if self.answer and self.answer.kind == "context" else ""
        return call

    def end(self, call, name="PostToolUse"):
        return call["heard"] + self.fire(name, **call)

    def shell(self, command):
        call = self.begin("Bash", command=command)
        run_shell(self.project, command, self.cwd)
        return self.end(call)

    def script(self, command):
        """Run a command that the hooks cannot read, as one inside a script."""
        call = self.begin("Bash", command="./script.sh")
        run_shell(self.project, command, self.cwd)
        return self.end(call)

    def edit(self, path, old, new):
        target = self.cwd / path
        call = self.begin("Edit", file_path=str(target))
        text = target.read_text() if target.exists() else ""
        assert old in text
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(text.replace(old, new, 1))
        return self.end(call)

    def listen(self):
        return self.fire("PostToolUse", tool_name="Read", tool_input={})

    def stop(self):
        return self.fire("Stop")


def summarise(ledger, *target, **filters):
    """Give each change as its agents and its files, such as `("ada", "M app.py")`."""
    return [
        (
            " ".join(change["agents"]),
            *(f"{file['status'][0].upper()} {file['path']}" for file in change["files"]),
        )
        for change in ledger.changes(*target, **filters)
    ]


def find_last(ledger):
    return ledger.changes()[-1]["changeId"]


def list_lost(ledger):
    losses = ledger.project.store.read(list_losses)
    return [(loss.by, loss.victim, *loss.paths) for loss in losses]


def list_owned(ledger, **options):
    found = list_uncommitted(ledger.project, ledger.root, **options)
    return sorted((work.path, work.agent) for work in found)


def list_kept(project):
    return [path.read_bytes() for path in project.folder.glob("work/contents/*/*")]
