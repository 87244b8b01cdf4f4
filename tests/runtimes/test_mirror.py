"""The mirror, under a real Claude Code team."""

import json
import os
import signal

import pytest

from tests.mirror.support import FACT, GUESS, QUESTION, SPEND, is_stored

from .harness import Claude, Pi, say, shell, tool, until, write

CHORE = "Tidy the scratch folder"
CHATTER = {
    "order": "Take the builder first, and leave the parser alone.",
    "aside": "Which column name should the failing test use?",
    "boast": "Result: all fourteen query tests pass, see tests/test_query.py.",
    "note": "a teammate writes on the blackboard",
    "guess": GUESS,
    "spend": SPEND,
}


@pytest.fixture(autouse=True)
def installed(workspace):
    workspace.ensemble("init")
    workspace.ensemble("install")


def tell(to, message):
    return tool("SendMessage", {"to": to, "message": message, "summary": "a word"})


def complete(number):
    return tool("TaskUpdate", {"taskId": number, "status": "completed"})


def report(workspace, *words):
    return json.loads(workspace.ensemble(*words, "--json").stdout)


def test_a_killed_team_leaves_its_milestones_and_none_of_its_chatter(workspace):
    pi, claude = Pi(workspace, env={"PI_ENSEMBLE_AGENT": "pi"}), Claude(workspace)
    pi.run(shell("ensemble send claude-lead 'Make the query builder safe' --give src"))
    [handoff] = [one["messageId"] for one in report(workspace, "messages")]
    marked = {"subject": "Bind the values in src/query.py", "metadata": {"ensemble": True}}
    lead = claude.start(teams=True)
    claude.script.add(
        shell(f"ensemble ack {handoff}"),
        tool("TaskCreate", {**marked, "description": "Use parameters."}),
        tool("TaskCreate", {"subject": CHORE, "description": "Later."}),
        claude.spawn(
            "coder",
            until(CHATTER["order"]),
            until(CHATTER["aside"]),
            write("src/query.py", "bound = True\n"),
            complete("1"),
            complete("2"),
            shell(f"ensemble note '{CHATTER['note']}'"),
            tell("team-lead", CHATTER["boast"]),
        ),
        claude.spawn("tester", tell("coder", CHATTER["aside"])),
        tell("coder", CHATTER["order"]),
        until(CHATTER["boast"]),
        tell("pi", CHATTER["spend"]),
        tell("pi", QUESTION),
        say(f"{CHATTER['guess']}\n\n{FACT}"),
    )
    lead.type("Take Pi's handoff, with a team.")
    folder = workspace.project / ".pi-ensemble"
    lead.wait_for(lambda: FACT in (folder / "audit.jsonl").read_text(), "the closing words")
    assert CHORE not in (folder / "audit.jsonl").read_text()
    os.kill(lead.pid, signal.SIGKILL)
    workspace.wait_for(lambda: "was killed" in (folder / "audit.jsonl").read_text(), "the report")

    assert claude.saw("| Make the query builder safe")
    assert claude.saw("`ensemble send` always delivers")
    assert claude.saw("delivered to its inbox")
    assert claude.teammate("coder").saw("tell your lead")
    for text in (*CHATTER.values(), "Waiting."):
        assert not is_stored(folder, text), text
    story = report(workspace, "resume")
    assert [(one["messageId"], one["state"]) for one in story["requested"]] == [
        (handoff, "blocked")
    ]
    assert [(one["label"], one["agent"]) for one in story["owned"]] == [("src", "claude-lead")]
    asked, gone = (one["body"] for one in story["unresolved"])
    assert asked == QUESTION
    assert f"tasks, done (2):\n- {marked['subject']}\n- {CHORE}\n" in gone
    assert [(one["body"], one["about"]) for one in story["notes"] + story["results"]] == [
        ("A team run has started.", handoff),
        ("Task completed: Bind the values in src/query.py", handoff),
        (FACT, handoff),
    ]
    pi.run(shell("ensemble resume"))
    told = pi.script.requests[-1].text.partition("ensemble resume")[2]
    for text in ("Make the query builder safe", "src: claude-lead", f"| {FACT}", f"| {QUESTION}"):
        assert text in told


def test_leaving_with_a_handoff_open_tells_the_requester_and_clearing_does_not(workspace):
    handoff = report(workspace, "send", "claude-lead", "Review it", "--from", "pi")["messageId"]
    lead = Claude(workspace).start()
    lead.turn(shell(f"ensemble ack {handoff}"), say("Later."), say("Not yet."))
    lead.type("/clear")
    lead.wait_for(lambda: "Not yet." not in lead.screen(), "the screen to be cleared")
    assert len(report(workspace, "messages")) == 1
    lead.quit()
    told = workspace.ensemble("wait", handoff, "--agent", "pi", "--timeout", "5", check=False)
    assert told.returncode == 3
    assert f"has ended with your handoff {handoff} still open" in told.stdout
