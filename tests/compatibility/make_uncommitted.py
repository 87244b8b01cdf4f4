"""Record a checkout in the middle of work: `python -m tests.compatibility.make_uncommitted`.

Ada and Bob have uncommitted lines in one file, and Bob's script has overwritten another of Ada's.
Give another version's `ensemble` program as an argument to record what that one writes.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support import Project
from tests.work.support import IDENTITY

RECORDS = Path(__file__).with_name("uncommitted")
COMMITTED = {"app.py": "one\ntwo\nthree\nfour\n", "notes.md": "# Notes\n"}
_DATES = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2026-01-01T00:00:00Z")


def make_repository(base):
    """Its one commit has the same id each time, as the journal may name it."""
    project = Project(base.resolve() / "project", base / "home")
    project.write(base / "home" / ".gitconfig", IDENTITY)
    for name, text in COMMITTED.items():
        project.write(name, text)
    for words in (["init", "-qb", "main"], ["add", "."], ["commit", "-qm", "Start"]):
        subprocess.run(["git", *words], cwd=project.root, env=project.environ | _DATES, check=True)
    return project


def work(project, program):
    def fire(agent, name, **fields):
        event = {"session_id": agent, "cwd": str(project.root), "hook_event_name": name, **fields}
        env = {"PI_ENSEMBLE_AGENT": agent, "CLAUDE_PID": str(processes[agent].pid)}
        project.run("hook", "claude", program=[program], stdin=json.dumps(event), env=env)

    def call(agent, name, text, **tool_input):
        tool = "Bash" if tool_input else "Write"
        tool_input = tool_input or {"file_path": str(project.root / name)}
        fire(agent, "PreToolUse", tool_name=tool, tool_input=tool_input)
        project.write(name, text)
        fire(agent, "PostToolUse", tool_name=tool, tool_input=tool_input)
        fire(agent, "Stop")

    project.run("init", program=[program])
    (project.folder / "config.yaml").write_text("helper: off\n")
    processes = {one: subprocess.Popen(["cat"], stdin=subprocess.PIPE) for one in ("ada", "bob")}
    for agent in processes:
        fire(agent, "SessionStart", source="startup")
    call("ada", "app.py", "one\nby ada\nthree\nfour\n")
    call("bob", "app.py", "one\nby ada\nby bob\nfour\n")
    call("ada", "notes.md", "# Notes\nAda's findings on the parser\n")
    call("bob", "notes.md", "generated\n", command="./generate")
    for process in processes.values():
        process.communicate()


def main(program):
    version = subprocess.check_output([program, "--version"], text=True).split()[-1]
    with tempfile.TemporaryDirectory() as scratch:
        project, record = make_repository(Path(scratch)), RECORDS / version
        work(project, program)
        record.mkdir(parents=True)
        shutil.copytree(project.folder / "work" / "contents", record / "contents")
        journal = project.journal.read_bytes().replace(os.fsencode(project.root.parent), b"")
        (record / "audit.jsonl").write_bytes(journal)
        files = {name: (project.root / name).read_text() for name in COMMITTED}
        (record / "files.json").write_text(json.dumps(files, indent=1) + "\n")


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else str(Path(sys.executable).with_name("ensemble")))
