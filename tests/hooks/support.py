"""Playing a runtime's part: its events go to `ensemble hook`.

With ENSEMBLE_TEST_HELPER=1 they go through the client, and so to the session's helper.
"""

import json
import os
import shlex
import subprocess
import sys
import uuid
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from ensemble.install.site import CLIENT_WORDS
from tests.support import REPOSITORY, wait_until

IS_HELPED = os.environ.get("ENSEMBLE_TEST_HELPER") == "1"
PROGRAM = str(Path(sys.executable).with_name("ensemble"))
_CLIENT_LINE = f'{shlex.join(CLIENT_WORDS)} "$@"'
CLIENT = ["/bin/sh", "-c", _CLIENT_LINE, "sh", str(REPOSITORY / "ensemble/helper/client.pl")]

SHELL_VARIABLES = {
    "claude": "CLAUDE_CODE_SESSION_ID",
    "codex": "CODEX_SESSION_ID",
    "pi": "PI_SESSION_ID",
}
PI_EVENTS = {
    "SessionStart": "session_start",
    "UserPromptSubmit": "before_agent_start",
    "PreToolUse": "tool_call",
    "PostToolUse": "tool_result",
    "Stop": "agent_before_settle",
    "FileChanged": "journal_changed",
    "SessionEnd": "session_shutdown",
}


class Heard(NamedTuple):
    """An answer, in the same words for every runtime. Silence has the kind ""."""

    kind: str = ""
    text: str = ""


SILENCE = Heard()


def find_helpers(flag):
    """List the running helpers with this on their command line, such as `--root=FOLDER`."""
    lines = ((one, one.info["cmdline"] or ()) for one in psutil.process_iter(["cmdline"]))
    return [one for one, line in lines if flag in line and "--stay=" in " ".join(line)]


def read_reply(done):
    if done.returncode == 2:
        return Heard("wake", done.stderr)
    assert (done.returncode, done.stderr) == (0, "")
    if not done.stdout:
        return SILENCE
    output = json.loads(done.stdout)
    if "kind" in output:
        return Heard(output["kind"], output["text"])
    if output.get("decision") == "block":
        return Heard("continue", output["reason"])
    [fields] = output.values()
    if "permissionDecision" in fields:
        return Heard(fields["permissionDecision"], fields["permissionDecisionReason"])
    return Heard("context", fields["additionalContext"])


class Session:
    """Events are named as Claude Code names them. `process` stands for the runtime's."""

    def __init__(self, project, runtime, process, env=None, cwd=None):
        self.project = project
        self.runtime = runtime
        self.process = process
        self.env = env or {}
        self.cwd = cwd or project.root
        self.id = str(uuid.uuid4())
        # For the process of each hook.
        self.options = {"program": [*CLIENT, PROGRAM]} if IS_HELPED else {}

    def fire(self, name, **fields):
        payload = {"session_id": self.id, "cwd": str(self.cwd), "hook_event_name": name}
        if self.runtime == "pi":
            payload |= {"type": PI_EVENTS[name], "pid": self.process.pid, "mode": "tui"}
        env = {"CLAUDE_PID": str(self.process.pid), **self.env}
        stdin = json.dumps(payload | fields)
        options = {"stdin": stdin, "env": env, "code": None, **self.options}
        heard = read_reply(self.project.run("hook", self.runtime, **options))
        if name == "SessionStart" and heard.text and "program" in options:
            # Where the ledger is out of order none may come, and the plain hook has to do.
            with suppress(AssertionError):
                wait_until(self.socket.exists, seconds=3)
        return heard

    @property
    def socket(self):
        return Path(f"/tmp/ensemble-{os.geteuid()}", self.id)

    def edit(self, path, **fields):
        if self.runtime == "pi":
            return self.fire("PreToolUse", toolName="edit", input={"path": str(path)})
        if self.runtime == "codex":
            return self.patch(f"*** Update File: {path}\n@@\n-a\n+b", **fields)
        tool_input = {"file_path": str(self.cwd / path)}
        return self.fire("PreToolUse", tool_name="Edit", tool_input=tool_input, **fields)

    def patch(self, body, **fields):
        tool_input = {"command": f"*** Begin Patch\n{body}\n*** End Patch"}
        return self.fire("PreToolUse", tool_name="apply_patch", tool_input=tool_input, **fields)

    def shell(self, command, **fields):
        if self.runtime == "pi":
            return self.fire("PreToolUse", toolName="bash", input={"command": command})
        return self.fire("PreToolUse", tool_name="Bash", tool_input={"command": command}, **fields)

    @property
    def shell_env(self):
        return {**self.env, SHELL_VARIABLES[self.runtime]: self.id}

    def run(self, *words, **options):
        """Run a command as the model's shell would."""
        return self.project.run(*words, env=self.shell_env, cwd=self.cwd, **options)

    @property
    def name(self):
        return self.run("whoami").stdout.strip()

    def kill(self):
        self.process.kill()
        self.process.wait()


class Sessions:
    def __init__(self, project):
        self.project = project
        self.made = []
        # A Codex session's helper must find no real `codex` to run.
        project.environ["PATH"] = "/usr/bin:/bin"

    def make(self, runtime, arguments=(), **options):
        process = subprocess.Popen(["sh", "-c", "read _", *arguments], stdin=subprocess.PIPE)
        self.made.append(Session(self.project, runtime, process, **options))
        return self.made[-1]

    def start(self, runtime, **options):
        session = self.make(runtime, **options)
        session.brief = session.fire("SessionStart", source="startup").text
        return session

    def close(self):
        for session in self.made:
            session.process.stdin.close()
            session.kill()
        # A helper ends with its session's record.
        for record in self.project.folder.glob("sessions/*.json"):
            record.unlink()


def configure(project, text):
    (project.folder / "config.yaml").write_text(text + "\n")


def list_holders(ledger):
    claims = ledger.claims().items()
    return {
        path.removeprefix(ledger.root + os.sep).replace(os.sep, "/"): entry["agent"]
        for path, entry in claims
    }
