"""A night of three tasks, typed into real Claude Code, Pi and Codex."""

import json

from ensemble import Ledger

from .harness import Claude, Codex, Pi, call, fail, say, shell, write
from .harness.opencode import OpenCode

SCREEN_LINES = 24
LIMIT = "You've hit your usage limit."


def test_one_task_finishes_one_asks_and_one_is_carried_on_after_a_usage_limit(workspace):
    workspace.ensemble("install")
    ledger = Ledger(workspace.project, environ=workspace.env)
    claude, pi, codex = (runtime(workspace) for runtime in (Claude, Pi, Codex))
    limited, finishing, asking = (driver.start() for driver in (claude, pi, codex))

    finishing.turn(
        write("login.py", "form\n"),
        shell("ensemble commit -m 'Add the login page'"),
        say("The page is in. Want me to add tests too?"),
        prompt="Add a login page",
    )
    question = say("I need your decision: Redis or memcached?")
    asking.turn(write("cache.py", "cache\n"), question, prompt="Add a cache")
    claude.script.add(write("parser.py", "first half\n"))
    claude.script.rule = lambda request: fail(400, LIMIT)
    limited.type("Port the parser")
    workspace.wait_for(lambda: len(ledger.resume()["needs"]) == 2)

    finishing.turn(shell("ensemble status"), prompt="How do things stand?")
    assert pi.saw("2 need the person") and pi.saw("(asked) | Add a cache")
    assert pi.saw("(working) | Port the parser") and pi.saw("uncommitted: parser.py")
    asked, stopped = ledger.resume()["needs"]
    assert (asked["agent"], stopped["agent"]) == ("codex", "claude-lead")

    def check_briefing(request):
        assert "| Port the parser" in request.text and "+first half" in request.text

    task = stopped["messageId"]
    pi.script.add(
        call(check_briefing),
        shell(f"ensemble ack {task} && echo 'second half' >> parser.py"),
        shell("ensemble commit -m 'Port the parser'"),
        shell(f"ensemble send human 'The parser is ported.' --type result --reply-to {task}"),
        say("Done."),
    )
    assert stopped["command"] == "ensemble reassign claude-lead pi"
    workspace.ensemble(*stopped["command"].split()[1:])
    finishing.wait_idle()
    assert workspace.run("git", "show", "HEAD:parser.py").stdout == "first half\nsecond half\n"

    report = workspace.ensemble("resume").stdout
    assert len(report.splitlines()) <= SCREEN_LINES
    asked_for, ported, finished = report.split("\n- done ")
    assert "Redis or memcached?" in asked_for and "cache.py (uncommitted" in asked_for
    for item, words in ((ported, "Port the parser"), (finished, "Add a login page")):
        assert f"| {words}" in item and "\n  commit " in item and "uncommitted" not in item
    rows = json.loads(workspace.ensemble("status").stdout)["agents"]
    assert [one["state"]["task"] for one in rows if one["agent"] == "codex"] == ["Add a cache"]


def test_opencodes_first_prompt_is_a_task(workspace):
    workspace.ensemble("install", "opencode")
    OpenCode(workspace).run(write("a.py", "a\n"), say("It is in."), prompt="Add a page")
    [work] = Ledger(workspace.project, environ=workspace.env).resume()["finished"]
    assert "Add a page" in work["body"] and work["outcome"] == "It is in."
