"""`ensemble demo`: three agents in one checkout, played by the real hooks and commands."""

from __future__ import annotations

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import indent

import ensemble
from ensemble.cli.call import Call
from ensemble.cli.spec import command
from ensemble.core.errors import EnsembleError

_FILE = "settings.py"
_COMMITTED = 'HOST = "localhost"\nPORT = 8080\n'


@command()
def demo_command(call: Call) -> None:
    """Watch agents commit their own lines from one file, then read the morning's report."""
    if not shutil.which("git"):
        hint = "Install git, or add it to PATH."
        raise EnsembleError("demo_failed", "The demo needs git.", hint=hint)
    with TemporaryDirectory(prefix="ensemble-demo-") as folder:
        stage = Stage(call, Path(folder))
        _set_up(stage)
        _play_sharing(stage)
        _play_overwrite(stage)
        stage.narrate("In the morning, you ask what happened.")
        stage.run("resume")
        stage.narrate("That folder is gone now. In your own project, run: ensemble install")


class Stage:
    """A project in which commands are shown, run and checked."""

    def __init__(self, call: Call, folder: Path) -> None:
        self._call = call
        self.folder = folder

    def narrate(self, text: str) -> None:
        self._call.print_text(f"\n# {text}\n")

    def write(self, path: str, text: str) -> None:
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_bytes(text.encode())

    def read(self, path: str) -> str:
        return (self.folder / path).read_text(encoding="utf-8")

    def run(self, line: str, agent: str = "", *, is_shown: bool = True) -> str:
        """Run `ensemble LINE` as the person, or as a tool call of `agent`."""
        if is_shown:
            self._call.print_text(f"{agent}$ ensemble {line}\n")
        if agent:
            self.fire(agent, "PreToolUse", "Bash", command=f"ensemble {line}")
        output = self._start(_spell_command(line), agent)
        if agent:
            self.fire(agent, "PostToolUse", "Bash", command=f"ensemble {line}")
        if is_shown:
            self._call.print_text(output)
        return output

    def git(self, line: str) -> str:
        return self._start(["git", *shlex.split(line)])

    def send(self, line: str) -> str:
        """Run a `send` and give the new message's id."""
        return self.run(f"send {line}").partition("sent to ")[2].split()[1]

    def fire(self, agent: str, event: str, tool: str = "", **tool_input: str) -> str:
        """Run the hook that an agent's runtime would, and give what the agent is told."""
        return self._hook(agent, event, tool_name=tool, tool_input=tool_input)

    def prompt(self, agent: str, text: str) -> None:
        self._call.print_text(f"you, to {agent}: {text}\n")
        self._hook(agent, "UserPromptSubmit", prompt=text)

    def stop(self, agent: str, text: str) -> None:
        self._call.print_text(f"{agent}: {text}\n")
        self._hook(agent, "Stop", last_assistant_message=text)

    def append(self, agent: str, path: str, line: str) -> None:
        """Add a line as an edit tool does, between its two hooks."""
        self.fire(agent, "PreToolUse", "Edit", file_path=path)
        self.write(path, f"{self.read(path)}{line}\n")
        self.fire(agent, "PostToolUse", "Edit", file_path=path)

    def show(self, title: str, text: str) -> None:
        self._call.print_text(f"{title}\n{indent(text.strip(), '  ')}\n")

    def _hook(self, agent: str, event: str, **fields: object) -> str:
        payload = {"session_id": agent, "cwd": str(self.folder), "hook_event_name": event}
        answer = self._start(_spell_command("hook claude"), agent, json.dumps(payload | fields))
        output = json.loads(answer or "{}").get("hookSpecificOutput", {})
        return str(output.get("additionalContext", ""))

    def _start(self, argv: list[str], agent: str = "", stdin: str = "") -> str:
        # No variable of the caller's may lead to a real ledger, session or git configuration.
        environ = {key: os.environ[key] for key in ("PATH", "SYSTEMROOT") if key in os.environ}
        environ["PYTHONPATH"] = str(Path(ensemble.__file__).parent.parent)
        environ["GIT_CONFIG_NOSYSTEM"] = "1"
        result = subprocess.run(
            argv,
            cwd=self.folder,
            env=environ | ({"PI_ENSEMBLE_AGENT": agent} if agent else {}),
            input=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        if result.returncode:
            raise _explain_failure(f"{shlex.join(argv)} failed: {result.stdout.strip()}")
        return result.stdout


def _spell_command(line: str) -> list[str]:
    return [sys.executable, "-m", "ensemble", *shlex.split(line)]


def _explain_failure(problem: str) -> EnsembleError:
    hint = "Check the installation with: ensemble --version"
    return EnsembleError("demo_failed", problem, hint=hint)


def _set_up(stage: Stage) -> None:
    stage.write(_FILE, _COMMITTED)
    for line in (
        "init",
        "symbolic-ref HEAD refs/heads/main",
        "config user.name demo",
        "config user.email demo@example.invalid",
        f"add {_FILE}",
        "commit -m 'Add the settings'",
    ):
        stage.git(line)
    stage.run("init --agent pi", is_shown=False)
    # A helper would outlive the folder.
    stage.write(".pi-ensemble/config.yaml", "helper: off\n")
    stage.narrate("A temporary repository, with scripted agents and the real hooks and commands.")
    stage.show(f"{_FILE}:", _COMMITTED)


def _play_sharing(stage: Stage) -> None:
    stage.narrate("You give two agents a task each. Both edit that file, and neither waits.")
    stage.prompt("claude-lead", "Add a timeout")
    stage.prompt("pi", "Add retries")
    stage.append("claude-lead", _FILE, "TIMEOUT = 30")
    stage.append("pi", _FILE, "RETRIES = 3")
    stage.run("diff")
    stage.narrate("Pi finishes first. Each commit holds its author's line, and no other.")
    for agent, subject, last_word in (
        ("pi", "Retry three times", "A request is now tried three times."),
        ("claude-lead", "Time out after 30 s", "A request now times out after 30 s."),
    ):
        stage.run(f"commit -m '{subject}'", agent)
        stage.show("The commit holds:", stage.git("show --format= -U0").splitlines()[-1])
        stage.stop(agent, last_word)


def _play_overwrite(stage: Stage) -> None:
    stage.narrate("Codex adds a line. Then Pi runs a script that writes the file afresh.")
    generated = stage.read(_FILE)
    stage.prompt("codex", "Add TLS")
    stage.append("codex", _FILE, "TLS = True")
    stage.fire("pi", "PreToolUse", "Bash", command="make settings")
    stage.write(_FILE, generated)
    stage.fire("pi", "PostToolUse", "Bash", command="make settings")
    notice = stage.fire("codex", "PostToolUse", "Read")
    stage.show("Codex is told:", notice)
    advice = notice.partition("ensemble undo ")[2].partition("\n")[0]
    if not advice:
        raise _explain_failure("The hooks did not report the overwrite.")
    stage.run(f"undo {advice}", "codex")
    stage.show(f"{_FILE}:", stage.read(_FILE))
    stage.stop("codex", "TLS is on. Which certificate should it use?")
