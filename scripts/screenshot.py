"""Make `docs/screenshot.png`: the page of `ensemble web` after the demo and a few more commands.

Needs the extras `web` and `dev`, and Chromium on the PATH. Run: python -m scripts.screenshot
"""

from __future__ import annotations

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from ensemble.cli.call import Call
from ensemble.cli.commands.demo import Stage, play_handoff

REPOSITORY = Path(__file__).resolve().parent.parent
TARGET = REPOSITORY / "docs" / "screenshot.png"


def play_finished_change(stage: Stage) -> None:
    path = "src/pool.py"
    stage.write(path, "SIZE = 1\n")
    handoff = stage.send('claude-lead "Stop the connection pool from running dry" --from pi')
    stage.run(f"ack {handoff} --from claude-lead")
    stage.fire("claude-lead", "PreToolUse", "Edit", file_path=path)
    stage.write(path, "SIZE = 8\n")
    stage.fire("claude-lead", "PostToolUse", "Edit", file_path=path)
    stage.run(f"release {path} --agent claude-lead")
    outcome = "The pool now holds eight, and the load test passes."
    stage.run(f'done {handoff} --from claude-lead --body "{outcome}"')


def play_work_under_way(stage: Stage) -> None:
    """The demo ends with everything done, which would leave most of the page empty."""
    stage.write("tests/module-a/test_query.py", "")
    fix = stage.send('claude-lead "Fix the two findings in query.py" --give src/module-a --from pi')
    stage.run("inbox --agent claude-lead")
    stage.run(f"ack {fix} --from claude-lead")
    tests = stage.send('codex "Add a regression test for each finding" --from pi --new')
    stage.run("inbox --agent codex")
    stage.run(f"ack {tests} --from codex")
    stage.run(f"claim tests/module-a --for {tests} --agent codex")
    stage.run('claim src/schema.sql --ttl 30m --reason "new index" --agent claude-lead')
    stage.send('gemini "Update the API guide for the new query parameters" --from pi')
    stage.send(
        'human "The second fix changes the signature of find_user(). Keep the old one as a '
        f'deprecated alias?" --type question --reply-to {fix} --from claude-lead'
    )


def photograph(project: Path) -> None:
    chromium = shutil.which("chromium") or sys.exit("Install Chromium: tests/browser/setup.sh")
    argv = [sys.executable, "-m", "ensemble", "web", "--no-open", "--root", str(project)]
    with subprocess.Popen(argv, cwd=REPOSITORY, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            with sync_playwright() as playwright:
                page = playwright.chromium.launch(executable_path=chromium).new_page(
                    viewport={"width": 1360, "height": 1280}, device_scale_factor=1.5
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
        stage = Stage(Call(), project)
        play_handoff(stage)
        play_finished_change(stage)
        play_work_under_way(stage)
        photograph(project)


if __name__ == "__main__":
    main()
