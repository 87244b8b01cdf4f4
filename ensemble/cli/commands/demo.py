"""`ensemble demo`: a handoff and an undo, played with the real commands in a temporary folder."""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import indent

import ensemble
from ensemble.cli.call import Call
from ensemble.cli.spec import command
from ensemble.core.errors import EnsembleError

# Sender, recipient and text.
_TEAM_TALK = (
    ("team-lead", "tester", "Take the query tests; coder has the builder."),
    ("tester", "team-lead", "Result: all 14 query tests pass."),
    ("team-lead", None, "Maybe the cache is to blame, but I have not checked yet."),
    ("team-lead", None, "We have used about 400k tokens so far."),
    (
        "team-lead",
        None,
        "The root cause is in src/module-a/query.py: ORDER BY is not escaped.",
    ),
    ("team-lead", "pi", "Should the fix also go to the 1.x branch, or only to main?"),
)


@command()
def demo_command(call: Call) -> None:
    """Play a handoff between Pi and a Claude lead, then an overwrite and its undo."""
    with TemporaryDirectory(prefix="ensemble-demo-") as folder:
        stage = Stage(call, Path(folder, "handoff"))
        play_handoff(stage)
        play_lost_lead(stage)
        play_overwrite(Stage(call, Path(folder, "overwrite")))
        stage.narrate("Those folders are gone now. In your own project, run: ensemble install")


class Stage:
    """A project in which commands are shown, run and checked."""

    def __init__(self, call: Call, folder: Path) -> None:
        self._call = call
        self.folder = folder

    def narrate(self, text: str) -> None:
        self._call.print_text(f"\n# {text}\n")

    def write(self, path: str, text: str) -> None:
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_text(text, encoding="utf-8")

    def run(self, line: str, *, exit_code: int = 0, stdin: str = "") -> str:
        self._call.print_text(f"$ ensemble {line}\n")
        result = self._start(line, stdin)
        self._call.print_text(result.stdout)
        if result.returncode != exit_code:
            raise _explain_failure(
                f"That command exited with {result.returncode}, not {exit_code}."
            )
        return result.stdout

    def fire(self, agent: str, event: str, tool: str = "", **tool_input: str) -> str:
        """Run the hook that an agent's runtime would, and give what the agent is told."""
        payload = {"session_id": agent, "cwd": str(self.folder), "hook_event_name": event}
        stdin = json.dumps({**payload, "tool_name": tool, "tool_input": tool_input})
        answer = self._start("hook claude", stdin, PI_ENSEMBLE_AGENT=agent).stdout
        fields = json.loads(answer or "{}").get("hookSpecificOutput", {})
        return str(fields.get("additionalContext", ""))

    def show(self, title: str, text: str) -> None:
        self._call.print_text(f"{title}\n{indent(text.rstrip(), '  ')}\n")

    def show_file(self, path: str) -> None:
        self.show(f"{path}:", (self.folder / path).read_text(encoding="utf-8"))

    def _start(self, line: str, stdin: str, **variables: str) -> subprocess.CompletedProcess[str]:
        # No variable of the caller's may point these commands at a real ledger or session.
        environ = {key: os.environ[key] for key in ("PATH", "SYSTEMROOT") if key in os.environ}
        environ["PYTHONPATH"] = str(Path(ensemble.__file__).parent.parent)
        return subprocess.run(
            [sys.executable, "-m", "ensemble", *shlex.split(line)],
            cwd=self.folder,
            env=environ | variables,
            input=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )

    def send(self, line: str) -> str:
        """Run a `send` and give the new message's id."""
        return self.run(f"send {line}").partition("sent to ")[2].split()[1]


def _explain_failure(problem: str) -> EnsembleError:
    hint = "Check the installation with: ensemble --version"
    return EnsembleError("demo_failed", problem, hint=hint)


def play_handoff(stage: Stage) -> None:
    stage.write("src/module-a/query.py", "")
    stage.narrate("Pi starts a ledger and hands a review to the Claude lead.")
    stage.run("init --agent pi")
    handoff = stage.send('claude-lead "Review src/module-a" --from pi')
    stage.narrate("The lead reads its mail, accepts, and claims the folder.")
    stage.run("inbox --agent claude-lead --since-last-read")
    stage.run(f'ack {handoff} --from claude-lead --body "Received; preparing the team run."')
    stage.run('claim src/module-a --agent claude-lead --reason "security review"')
    stage.narrate("Codex wants one file in that folder, and is refused.")
    stage.run("claim src/module-a/query.py --agent codex", exit_code=1)
    stage.narrate("The lead reports. Its result closes the handoff, and Pi's wait ends.")
    stage.write("docs/review.md", "")
    stage.send('pi "Result: findings are in docs/review.md." --from claude-lead --type result')
    stage.run("release src/module-a --agent claude-lead")
    stage.run(f"wait {handoff} --agent pi")


def play_mirror(stage: Stage) -> None:
    stage.narrate("The lead runs a team. The mirror keeps its milestones and drops the chatter.")
    records = (dict(zip(("from", "to", "text"), line, strict=True)) for line in _TEAM_TALK)
    stage.write("team.jsonl", "".join(json.dumps(record) + "\n" for record in records))
    stage.run("mirror team.jsonl --dry-run")
    stage.run("mirror team.jsonl")


def play_lost_lead(stage: Stage) -> None:
    stage.narrate("A second handoff comes with its paths.")
    handoff = stage.send('claude-lead "Fix the two findings" --give src/module-a --from pi')
    stage.run(f"ack {handoff} --from claude-lead")
    progress = '"The first is fixed; the second needs a bound parameter."'
    stage.send(
        f"pi {progress} --type note --reply-to {handoff} --ref src/module-a/query.py "
        "--from claude-lead"
    )
    play_mirror(stage)
    stage.narrate(
        "Then the lead dies. The ledger still knows where things stand, so Pi takes over."
    )
    stage.run("resume")
    stage.run('retire claude-lead --by pi --reason "session lost"')
    stage.run(f"claim src/module-a --for {handoff} --agent pi")
    stage.run(f'done {handoff} --from pi --body "Both are fixed."')


def play_overwrite(stage: Stage) -> None:
    path, generated = "settings.py", "HOST = 'localhost'\nPORT = 8080\n"
    stage.write(path, generated)
    stage.narrate("In another project, the coder's edit tool adds a line, and its turn ends.")
    stage.run("init --agent coder")
    stage.fire("coder", "PreToolUse", "Edit", file_path=path)
    stage.write(path, generated + "TIMEOUT = 30\n")
    stage.fire("coder", "PostToolUse", "Edit", file_path=path)
    stage.fire("coder", "Stop")
    stage.show_file(path)
    stage.narrate(
        "The builder runs `make settings`. Nothing in that command says what it will overwrite."
    )
    stage.fire("builder", "PreToolUse", "Bash", command="make settings")
    stage.write(path, generated)
    stage.show_file(path)
    stage.narrate("The hooks look at the files, so both agents hear of it.")
    stage.show(
        "The builder is told:",
        stage.fire("builder", "PostToolUse", "Bash", command="make settings"),
    )
    notice = stage.fire("coder", "PostToolUse", "Read")
    stage.show("The coder is told:", notice)
    change = notice.partition("ensemble undo ")[2].strip()
    if not change:
        raise _explain_failure("The hooks did not report the overwrite.")
    stage.run(f"changes {path}")
    stage.run(f"undo {change} --agent coder")
    stage.show_file(path)
