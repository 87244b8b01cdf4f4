"""`ensemble demo`: a handoff, played with the real commands in a temporary folder."""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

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
    """Play a handoff from Pi to a Claude lead and back, in a temporary folder."""
    with TemporaryDirectory(prefix="ensemble-demo-") as folder:
        stage = Stage(call, Path(folder))
        play_handoff(stage)
        play_lost_lead(stage)
        stage.narrate("That folder is gone now. In your own project, start with: ensemble init")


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
        # No variable of the caller's may point these commands at a real ledger or session.
        environ = {key: os.environ[key] for key in ("PATH", "SYSTEMROOT") if key in os.environ}
        environ["PYTHONPATH"] = str(Path(ensemble.__file__).parent.parent)
        result = subprocess.run(
            [sys.executable, "-m", "ensemble", *shlex.split(line)],
            cwd=self.folder,
            env=environ,
            input=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        self._call.print_text(result.stdout)
        if result.returncode != exit_code:
            raise EnsembleError(
                "demo_failed",
                f"That command exited with {result.returncode}, not {exit_code}.",
                hint="Check the installation with: ensemble --version",
            )
        return result.stdout

    def send(self, line: str) -> str:
        """Run a `send` and give the new message's id."""
        return self.run(f"send {line}").partition("sent to ")[2].split()[1]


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
