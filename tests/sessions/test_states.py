"""Sessions that stop. The events are shaped as `tests/runtimes/test_stops.py` sees them."""

import json

import pytest

from ensemble.sessions.files import find_session
from ensemble.sessions.session import WAKES_MAX
from tests.hooks.support import SILENCE

KEY = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"


def look(session):
    return find_session(str(session.project.folder), session.id)


def fetch(url, **fields):
    return {"tool_name": "WebFetch", "tool_input": {"url": url}, **fields}


def test_a_cd_is_answered_with_the_file_to_watch(project, claude):
    event = {"hook_event_name": "CwdChanged", "session_id": claude.id, "cwd": str(project.root)}
    output = json.loads(project.run("hook", "claude", stdin=json.dumps(event)).stdout)
    watch = {"hookEventName": "CwdChanged", "watchPaths": [str(project.journal)]}
    assert output == {"hookSpecificOutput": watch}


@pytest.mark.parametrize(
    ("name", "state", "reason"),
    [("Interrupt", "idle", ""), ("StopFailure", "failed", "rate limit: Resets at 5.")],
)
def test_a_turn_cut_short_can_be_woken(ledger, claude, name, state, reason):
    claude.edit("a.py")
    claude.fire(name, error="rate_limit", last_assistant_message="Resets at 5.")
    assert (look(claude).state, look(claude).reason) == (state, reason)
    ledger.send("claude-lead", "the task", agent="peer")
    assert claude.fire("FileChanged").kind == "wake"
    claude.fire("UserPromptSubmit", prompt="<task-notification>")
    assert (look(claude).state, look(claude).reason) == ("working", "")


def test_a_subagents_failure_is_not_its_leads(ledger, claude):
    claude.edit("a.py")
    claude.fire("StopFailure", error="overloaded", agent_id="a1")
    assert look(claude).state == "working"


def test_it_waits_until_each_of_its_questions_is_answered(ledger, claude):
    claude.fire("PermissionRequest", **fetch("one"))
    since = look(claude).since
    claude.fire("PermissionRequest", **fetch("two"))
    claude.fire("PostToolUse", **fetch("one"))
    claude.fire("PostToolUse", **fetch("two", agent_id="a1"))
    assert (look(claude).state, look(claude).since) == ("waiting", since)
    ledger.send("claude-lead", "the task", agent="peer")
    assert claude.fire("FileChanged") == SILENCE
    claude.fire("PostToolUse", **fetch("two"))
    assert look(claude).state == "working"


@pytest.mark.parametrize("ending", ["PostToolUse", "SubagentStop"])
def test_a_subagents_question_outlasts_its_leads_turn(claude, ending):
    claude.fire("UserPromptSubmit", prompt="go")
    claude.fire("PermissionRequest", **fetch("one", agent_id="a1"))
    claude.fire("PostToolUse")
    claude.fire("Stop", background_tasks=[{"type": "subagent", "status": "running"}])
    assert (look(claude).state, look(claude).has_helpers) == ("waiting", True)
    claude.fire(ending, **fetch("one", agent_id="a1"))
    assert look(claude).state == "idle"


def test_the_guards_own_question_is_waited_at_with_no_secret_kept(project, claude):
    assert claude.shell(f"TOKEN={KEY} rm -r .pi-ensemble").kind == "ask"
    assert look(claude).state == "waiting" and "rm -r .pi-ensemble" in look(claude).reason
    assert not any(KEY in one.read_text() for one in project.folder.rglob("*.json"))
    claude.shell("ls")
    assert look(claude).state == "working"


def test_a_headless_run_has_nobody_to_wait_for(sessions):
    run = sessions.start("claude", env={"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"})
    run.fire("PermissionRequest", **fetch("one"))
    assert look(run).state == "idle"


def test_last_words_are_kept_only_with_a_handoff_and_until_the_next_turn(ledger, claude):
    words = f"{'Much was done. ' * 100}The key is {KEY}. Which port?"
    claude.fire("Stop", last_assistant_message=words)
    assert look(claude).last_words == "" and look(claude).turn_ended_at
    ledger.send("claude-lead", "the task", agent="peer")
    claude.fire("PostToolUse")
    claude.fire("Stop", last_assistant_message=words)
    kept = look(claude).last_words
    assert kept.endswith("Which port?") and KEY not in kept and len(kept) < len(words)
    claude.fire("UserPromptSubmit", prompt="8080")
    assert look(claude).last_words == ""


def test_a_killed_session_is_told_from_one_that_left(sessions, claude):
    other = sessions.start("claude")
    other.fire("SessionEnd", reason="other")
    other.kill()
    claude.kill()
    assert [(look(one).state, look(one).is_killed) for one in (claude, other)] == [
        ("gone", True),
        ("gone", False),
    ]


def wake_with(ledger, claude, kind):
    sent = ledger.send("claude-lead", "the next", agent="peer", type=kind)["messageId"]
    assert claude.fire("FileChanged").kind == "wake"
    ledger.send("peer", "there", agent="claude-lead", type="result", reply_to=sent)


def test_finished_work_is_woken_for_without_end(ledger, claude):
    for _ in range(WAKES_MAX + 2):
        wake_with(ledger, claude, "handoff")
    assert not look(claude).is_capped


def test_talk_reaches_the_cap_and_the_persons_mail_lifts_it(ledger, claude):
    for _ in range(WAKES_MAX):
        wake_with(ledger, claude, "question")
    ledger.send("claude-lead", "once more", agent="peer", type="question")
    assert claude.fire("FileChanged") == SILENCE and look(claude).is_capped
    ledger.send("claude-lead", "carry on", agent="human", type="note")
    assert "once more" in claude.fire("FileChanged").text
    assert look(claude).wakes == 0
