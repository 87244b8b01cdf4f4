"""What the person does on the page, in Chromium, reaches a real session that nobody types into."""

import subprocess
import sys
from contextlib import contextmanager

import pytest

from ensemble import Ledger
from tests.browser.support import confirm, launch_chromium, open_page, press

from .harness import Claude, Codex, Pi, say, shell

NAMES = {Claude: "claude-lead", Pi: "pi", Codex: "codex"}


@contextmanager
def open_site(workspace):
    argv = [sys.executable, "-m", "ensemble", "web", "--no-open"]
    options = {"cwd": workspace.project, "env": workspace.env, "stdout": subprocess.PIPE}
    with subprocess.Popen(argv, text=True, **options) as server, launch_chromium() as browser:
        try:
            with open_page(browser, server.stdout.readline().strip()) as page:
                yield page
        finally:
            server.terminate()


@pytest.mark.parametrize("runtime", NAMES)
def test_an_answer_a_release_and_a_cancellation_reach_the_model(workspace, runtime):
    workspace.ensemble("init")
    workspace.ensemble("install")
    ledger, name = Ledger(workspace.project, environ=workspace.env), NAMES[runtime]
    driver = runtime(workspace)
    session = driver.start()
    session.turn(
        shell("ensemble claim db && ensemble send human 'Which port?' --type question"),
        say("Asked."),
    )
    with open_site(workspace) as page:
        driver.script.add(say("Thank you."))
        page.get_by_label(f"Answer {name}").fill("Use port 8123")
        press(page, "Send")
        session.wait_idle()
        assert driver.saw("Use port 8123") and driver.saw("from human (the person)")

        handoff = ledger.send(name, "Build it", agent="lead")["messageId"]
        session.wait_saw("Build it")
        ledger.ack(handoff, agent=name)

        press(page, f"Release {name}’s claim on db")
        confirm(page, "Release")
        page.locator("#handoffs .opens").click()
        press(page.locator("#thread"), "Cancel…")
        page.get_by_label("Why").fill("Wrong branch")
        confirm(page, "Cancel it")
        for words in ("released your claim on db", "Wrong branch", "Stop working on it"):
            session.wait_saw(words)
