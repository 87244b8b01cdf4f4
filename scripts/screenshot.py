"""Make `docs/screenshot.png`: the page of `ensemble web` after a few tasks and handoffs.

Needs the extras `web` and `dev`, and Chromium on the PATH. Run: python -m scripts.screenshot
"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from ensemble.cli.call import Call
from ensemble.cli.commands.demo import Stage

REPOSITORY = Path(__file__).resolve().parent.parent
TARGET = REPOSITORY / "docs" / "screenshot.png"
COMMAND = [sys.executable, "-m", "ensemble"]
QUERY = """\
def find_user(db, name):
    return db.execute(f"SELECT * FROM users WHERE name = '{name}'")


def list_users(db):
    return db.execute("SELECT * FROM users")
"""
QUESTION = """\
The fix changes the signature of `find_user()`, which has **14 callers**. I can:

1. keep the old name as a deprecated alias, or
2. update every caller now.

Which do you want?"""


def fire(stage: Stage, agent: str, event: str, **fields: str) -> None:
    payload = {"session_id": agent, "cwd": str(stage.folder), "hook_event_name": event, **fields}
    environ = {
        "PATH": os.environ["PATH"],
        "PYTHONPATH": str(REPOSITORY),
        "PI_ENSEMBLE_AGENT": agent,
    }
    options = {"cwd": stage.folder, "env": environ, "text": True, "capture_output": True}
    subprocess.run([*COMMAND, "hook", "claude"], input=json.dumps(payload), check=True, **options)


def edit(stage: Stage, agent: str, path: str, old: str, new: str) -> None:
    file = stage.folder / path
    text = file.read_text(encoding="utf-8") if file.exists() else ""
    stage.fire(agent, "PreToolUse", "Edit", file_path=path)
    stage.write(path, text.replace(old, new))
    stage.fire(agent, "PostToolUse", "Edit", file_path=path)


def start_repository(stage: Stage) -> None:
    stage.write("src/query.py", QUERY)
    stage.write("src/pool.py", "SIZE = 1\n")
    for line in (
        "init -q -b main",
        "config user.name demo",
        "config user.email demo@example.invalid",
        "add -A",
        "commit -q -m Start",
    ):
        environ = {"PATH": os.environ["PATH"]}
        subprocess.run(["git", *line.split()], cwd=stage.folder, env=environ, check=True)
    stage.run("init --agent pi")


def play_finished_task(stage: Stage) -> None:
    fire(stage, "builder", "UserPromptSubmit", prompt="Stop the connection pool from running dry")
    edit(stage, "builder", "src/pool.py", "1", "4")
    edit(stage, "builder", "src/pool.py", "4", "8")
    edit(stage, "builder", "tests/test_pool.py", "", "def test_load(): ...\n")
    line = 'commit -m "Hold eight connections" --agent builder'
    stage.fire("builder", "PreToolUse", "Bash", command=f"ensemble {line}")
    stage.run(line)
    stage.fire("builder", "PostToolUse", "Bash", command=f"ensemble {line}")
    words = "The pool now holds eight, and the load test passes."
    fire(stage, "builder", "Stop", last_assistant_message=words)


def play_work_under_way(stage: Stage) -> None:
    tests = stage.send('codex "Add a regression test for each finding" --from pi')
    stage.run("inbox --agent codex")
    stage.run(f"ack {tests} --from codex")
    stage.run(f"claim tests/query --for {tests} --agent codex")
    fire(stage, "builder", "UserPromptSubmit", prompt="Add paging to the list of users")
    edit(stage, "builder", "src/query.py", "list_users(db)", "list_users(db, page=0)")
    stage.run('claim src/schema.sql --ttl 30m --reason "new index" --agent builder')
    fire(stage, "claude-lead", "UserPromptSubmit", prompt="Fix the SQL injection in find_user")
    edit(stage, "claude-lead", "src/query.py", "'{name}'\")", '?", [name])')
    fire(stage, "claude-lead", "Stop", last_assistant_message=QUESTION)


def play(stage: Stage) -> None:
    start_repository(stage)
    review = stage.send('claude-lead "Review src/query.py" --from pi')
    stage.run("inbox --agent claude-lead")
    stage.run(f"ack {review} --from claude-lead")
    stage.run('send pi "It has an injection, and no paging." --from claude-lead --type result')
    stage.run("inbox --agent pi")
    play_finished_task(stage)
    play_work_under_way(stage)


def photograph(project: Path) -> None:
    chromium = shutil.which("chromium") or sys.exit("Install Chromium: tests/browser/setup.sh")
    argv = [*COMMAND, "web", "--no-open", "--root", str(project)]
    with subprocess.Popen(argv, cwd=REPOSITORY, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            with sync_playwright() as playwright:
                page = playwright.chromium.launch(executable_path=chromium).new_page(
                    viewport={"width": 1360, "height": 1240}, device_scale_factor=1.5
                )
                page.goto(server.stdout.readline().strip())
                for part in (".lane-scroll svg", "#finished .ending", "#feed .entry"):
                    page.locator(part).first.wait_for()
                if str(project.parent) in page.content():
                    sys.exit("The page shows a path of this machine.")
                page.screenshot(path=TARGET)
        finally:
            server.terminate()


def main() -> None:
    with TemporaryDirectory() as folder:
        project = Path(folder).resolve() / "demo"
        project.mkdir()
        play(Stage(Call(), project))
        photograph(project)


if __name__ == "__main__":
    main()
