"""The mirror behind Claude Code's hooks, each event a real `ensemble hook` process."""

import json
import re
import uuid

import pytest

from tests.hooks.support import SILENCE, configure
from tests.mirror.support import (
    ACCEPT,
    CODER,
    FACT,
    GUESS,
    QUESTION,
    RESULT,
    SPEND,
    TEAM,
    is_stored,
    list_mirrored,
    spawn,
    stop,
    tell,
    use,
)


def create_task(session, number, subject, metadata=None, **fields):
    given, response = {"subject": subject, "metadata": metadata}, {"task": {"id": number}}
    use(session, "PostToolUse", "TaskCreate", given, response, **fields)


def update_task(session, number, status="completed", metadata=None, **fields):
    response = {"success": True, "taskId": number, "statusChange": {"to": status}}
    given = {"taskId": number, "status": status, "metadata": metadata}
    use(session, "PostToolUse", "TaskUpdate", given, response, **fields)


def clear(lead):
    lead.fire("SessionEnd", reason="clear")
    lead.id = str(uuid.uuid4())
    lead.fire("SessionStart", source="clear")


def test_each_run_gives_one_note_with_no_roster(project, claude, handoff):
    spawn(claude, "helper", "async_launched")
    assert list_mirrored(project, "kind") == []
    assert spawn(claude, "coder", tool_use_id="first") == SILENCE
    stop(claude, "Waiting for the teammates.", tasks=TEAM)
    spawn(claude, "writer")
    assert list_mirrored(project, "kind", "about") == [("run", handoff)]
    assert "coder" not in project.journal.read_text()
    stop(claude)
    spawn(claude, "coder", tool_use_id="first")
    assert list_mirrored(project, "kind") == ["run"]
    stop(claude)
    spawn(claude, "tester")
    assert list_mirrored(project, "kind") == ["run", "run"]


@pytest.mark.parametrize("to", ["pi", "Human"])
def test_a_message_to_an_outsider_is_delivered_once(project, claude, handoff, to):
    heard = tell(claude, to, QUESTION, tool_use_id="call")
    [(message_id, *fields)] = list_mirrored(project, "messageId", "to", "type", "about", "replyTo")
    assert fields == [to.lower(), "question", handoff, None]
    assert heard.kind == "deny"
    assert f"delivered to its inbox as {message_id}" in heard.text
    assert "not sent again" in tell(claude, to, QUESTION, tool_use_id="call").text
    assert project.run("inbox", "--agent", to).stdout.count(QUESTION) == 1


def test_the_lead_is_told_why_a_message_was_dropped(project, claude):
    heard = tell(claude, "pi", SPEND)
    assert "`cost` (rule classifier:noise)" in heard.text
    assert "`ensemble send` always delivers" in heard.text
    assert not is_stored(project.folder, "400k")


def test_talk_within_the_team_is_left_alone_and_counted(project, claude, handoff):
    spawn(claude, "pi")
    spawn(claude, "codex", "async_launched")
    clear(claude)
    before = project.journal.read_bytes()
    for to in ("coder", "PI", "codex", "*"):
        assert tell(claude, to, RESULT) == SILENCE
    assert tell(claude, "human", {"type": "shutdown_request"}) == SILENCE
    for to in ("team-lead", "human"):
        assert tell(claude, to, f"Result: {RESULT}", **CODER) == SILENCE
    assert stop(claude, RESULT, **CODER) == SILENCE
    assert claude.fire("TeammateIdle", teammate_name="coder") == SILENCE
    assert project.journal.read_bytes() == before
    assert project.json("mirror", "--stats")["dropped"] == 6


def test_while_the_team_runs_a_message_leaves_its_milestones(project, ledger, claude, handoff):
    for _ in range(2):
        stop(claude, GUESS, FACT, SPEND, RESULT, QUESTION, tasks=TEAM, prompt_id="turn")
    assert list_mirrored(project, "body", "about") == [
        (f"{FACT}\n\n{RESULT}", handoff),
        (QUESTION, handoff),
    ]
    assert [one["status"] for one in ledger.messages(open=True)] == ["acked"]
    assert not is_stored(project.folder, "400k")


def test_a_teammates_progress_is_no_result_until_it_has_a_commit(project, claude):
    spawn(claude, "red-kite")
    stop(claude, f"{RESULT} Red Kite wrote them.", tasks=TEAM)
    stop(claude, "red-kite's fix is merged as 4be19d0.", tasks=TEAM)
    assert list_mirrored(project, "body")[1:] == ["red-kite's fix is merged as 4be19d0."]


def test_other_conversation_is_never_recorded(project, claude):
    stop(claude, FACT)
    stop(claude, FACT, tasks=[{"type": "subagent", "status": "running"}])
    assert project.json("mirror", "--stats")["counts"] == []
    spawn(claude, "coder")
    stop(claude, RESULT)
    stop(claude, FACT)
    assert list_mirrored(project, "kind") == ["run", "last_word"]


def test_a_handoff_is_held_only_once_the_lead_takes_it(project, ledger, claude, offered):
    stop(claude, FACT)
    stop(claude, ACCEPT)
    stop(claude, RESULT)
    assert list_mirrored(project, "kind", "body", "about") == [
        ("accept", ACCEPT, offered),
        ("last_word", ACCEPT, offered),
        ("last_word", RESULT, offered),
    ]
    assert [one["status"] for one in ledger.messages(open=True)] == ["open"]


def test_a_result_that_the_lead_sent_is_not_summed_up_again(project, claude, handoff):
    spawn(claude, "coder")
    claude.run("send", "pi", "Findings: docs/review.md", "--type", "result")
    stop(claude, RESULT)
    assert list_mirrored(project, "kind") == ["run"]


def test_only_a_task_that_the_lead_marked_is_mirrored(project, claude):
    mark = {"ensemble": True}
    create_task(claude, "1", "Fix src/query.py, password=hunter2secret", mark)
    create_task(claude, "2", "An unmarked chore")
    create_task(claude, "3", "Marked by a teammate", mark, **CODER)
    create_task(claude, "4", "Unmarked later", mark)
    update_task(claude, "4", "in_progress", {"ensemble": None})
    update_task(claude, "1", "in_progress", **CODER)
    claude.fire("TaskCompleted", task_id="1", teammate_name="coder")
    assert list_mirrored(project, "body") == []
    for number in "12341":
        update_task(claude, number, metadata=mark, **CODER)
    assert list_mirrored(project, "body") == [
        "Task completed: Fix src/query.py, password=[redacted]"
    ]
    assert not is_stored(project.folder, "hunter2secret")
    assert not is_stored(project.folder, "unmarked chore")


def test_a_teammate_in_a_pane_completes_tasks_and_says_nothing(project, sessions, claude, handoff):
    create_task(claude, "1", "Fix the builder", {"ensemble": True})
    pane = sessions.start("claude", arguments=["--agent-name", "coder"])
    update_task(pane, "1")
    assert tell(pane, "pi", QUESTION) == SILENCE
    assert pane.shell("ensemble note hello").kind == "deny"
    stop(pane, RESULT)
    pane.fire("SessionEnd", reason="other")
    assert list_mirrored(project, "from", "body") == [
        ("claude-lead", "Task completed: Fix the builder")
    ]


def test_an_ending_tells_the_requester_and_clearing_does_not(project, ledger, claude, handoff):
    clear(claude)
    assert list_mirrored(project, "to") == []
    for _ in range(2):
        claude.fire("SessionEnd", reason="prompt_input_exit")
        claude.fire("SessionStart", source="resume")
    assert list_mirrored(project, "to", "about") == [("pi", handoff)]
    assert "has ended" in project.run("wait", handoff, "--agent", "pi", code=3).stdout
    assert ledger.show(handoff)["thread"][0]["status"] == "acked"
    [unresolved] = ledger.resume()["unresolved"]
    ledger.done(unresolved["messageId"], agent="pi")
    claude.fire("SessionEnd", reason="prompt_input_exit")
    assert list_mirrored(project, "to") == ["pi", "pi"]


def test_an_endings_blocker_closes_when_the_handoff_finishes(ledger, claude, handoff):
    claude.fire("SessionEnd", reason="prompt_input_exit")
    assert len(ledger.resume()["unresolved"]) == 1
    claude.fire("SessionStart", source="resume")
    claude.run("send", "pi", "Reviewed.", "--type", "result", "--reply-to", handoff)
    assert ledger.resume()["unresolved"] == []


def test_an_ending_with_nothing_open_tells_nobody(project, claude, handoff):
    claude.run("done", handoff)
    claude.fire("SessionEnd", reason="prompt_input_exit")
    assert list_mirrored(project, "to") == []


@pytest.mark.parametrize("name", ["inbox", "note", "send", "ack", "brief", "wait"])
def test_a_teammate_is_turned_back_from_commands_and_tools(project, claude, name):
    tool = f"mcp__ensemble__{name}"
    assert "tell your lead" in claude.shell(f"cd . && ensemble {name} x", **CODER).text
    assert "tell your lead" in use(claude, "PreToolUse", tool, {}, **CODER).text
    assert claude.shell(f"ensemble {name} x") == use(claude, "PreToolUse", tool, {}) == SILENCE
    project.run("install", "claude")
    settings = json.loads((project.root / ".claude/settings.local.json").read_text())
    assert re.search(settings["hooks"]["PreToolUse"][0]["matcher"], tool)


def test_a_teammate_may_read_and_claim(claude):
    for words in ("status", "check src", "resume", "claim src", "mirror --stats"):
        assert claude.shell(f"ensemble {words}", **CODER) == SILENCE
    assert use(claude, "PreToolUse", "mcp__ensemble__search", {}, **CODER) == SILENCE


def test_mirror_off_stops_all_of_it(project, claude, handoff):
    configure(project, "mirror: off")
    spawn(claude, "coder")
    assert tell(claude, "pi", QUESTION) == SILENCE
    assert claude.shell("ensemble note hello", **CODER) == SILENCE
    assert claude.shell("ensemble inbox", **CODER).kind == "deny"
    stop(claude, FACT, tasks=TEAM)
    claude.fire("SessionEnd", reason="other")
    assert project.json("mirror", "--stats")["counts"] == list_mirrored(project, "body") == []


def test_a_rule_can_drop_an_event(project, claude):
    configure(project, "mirror_rules: [{name: quiet, action: drop, kind: run}]")
    spawn(claude, "coder")
    assert list_mirrored(project, "body") == []
    assert project.json("mirror", "--stats")["counts"][0]["rule"] == "user:quiet"


def test_a_bad_rule_holds_up_no_mail(project, ledger, claude, handoff):
    configure(project, "mirror_rules: [{name: drafts, action: hide, pattern: draft}]")
    assert "'drafts' is refused" in tell(claude, "pi", QUESTION).text
    ledger.send("claude-lead", "one more thing", agent="pi")
    assert "one more thing" in stop(claude, FACT).text
    assert list_mirrored(project, "body") == []


@pytest.mark.parametrize(
    ("event", "fields", "is_loaded"),
    [
        ("PreToolUse", {"tool_name": "Bash", "tool_input": {"command": "ls"}}, False),
        ("PostToolUse", {"tool_name": "Read"}, False),
        ("Stop", {"last_assistant_message": FACT}, False),
        ("Stop", {"last_assistant_message": FACT, "background_tasks": TEAM}, True),
    ],
)
def test_the_filter_loads_only_with_text_to_judge(project, claude, event, fields, is_loaded):
    payload = {"session_id": claude.id, "cwd": str(project.root), "hook_event_name": event}
    env = {"PYTHONPROFILEIMPORTTIME": "1"}
    imports = project.run("hook", "claude", stdin=json.dumps(payload | fields), env=env).stderr
    assert ("ensemble.mirror.weights" in imports) == is_loaded
