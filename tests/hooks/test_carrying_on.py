"""Carrying on when an agent cannot: at a usage limit, and once it is killed."""

import shlex

import pytest

from ensemble.needs.survey import read_survey
from ensemble.sessions.exchange import update_session
from ensemble.sessions.files import find_session
from tests.mirror.support import CODER, is_stored, use
from tests.support import Clock

from .support import SILENCE, configure

LIMIT = "You've hit your usage limit. Try again in 3 hours."


def list_needs(ledger):
    return read_survey(ledger.project, lambda survey: survey.describe_first())


def find_worker(ledger, message_id):
    return ledger.show(message_id)["message"]["to"]


def stop_with(session, words):
    session.fire("StopFailure", error="rate_limit", last_assistant_message=words)


@pytest.fixture
def claude(ledger, sessions):
    return sessions.start("claude")


@pytest.fixture
def handoff(ledger, claude):
    message_id = ledger.send("claude-lead", "Build it", agent="pi")["messageId"]
    claude.fire("UserPromptSubmit", prompt="<task-notification>")
    claude.run("ack", message_id)
    return message_id


def test_the_need_for_a_limit_gives_its_reset_and_a_command_that_settles_it(
    project, ledger, sessions, claude, handoff
):
    stop_with(claude, LIMIT)
    [need] = list_needs(ledger)
    assert need["says"].startswith("hit its usage limit, which resets in 2h")
    assert (need["cause"], need["command"]) == ("limit", "ensemble reassign claude-lead AGENT")
    later = Clock(ledger.project.store.clock() + 4 * 3600)
    [need] = list_needs(project.open(clock=later))
    assert "has reset" in need["says"] and "Go on." in need["command"]

    sessions.start("pi")
    project.run(*shlex.split(list_needs(ledger)[0]["command"])[1:])
    assert (find_worker(ledger, handoff), list_needs(ledger)) == ("pi", [])
    assert claude.fire("FileChanged") == SILENCE
    assert "Stop working on it" in claude.fire("UserPromptSubmit", prompt="Continue").text


def test_only_the_person_wakes_a_limited_session_and_once_for_each_word(project, claude, handoff):
    stop_with(claude, LIMIT)
    asked = project.run("send", "claude-lead", "Well?", "--type", "question", "--agent", "pi")
    assert "claude-lead hit its usage limit" in asked.stderr
    assert claude.fire("FileChanged") == SILENCE
    project.run(
        "send", "claude-lead", "Go on.", "--type=note", "--reply-to", handoff, "--from=human"
    )
    assert "| Well?" in claude.fire("FileChanged").text
    stop_with(claude, LIMIT)
    project.send("pi", "claude-lead", "More")
    assert claude.fire("FileChanged") == SILENCE
    stop_with(claude, "API Error: Request rejected (429)")
    assert claude.fire("FileChanged").kind == "wake"


@pytest.mark.parametrize(
    ("setting", "error", "worker"),
    [
        ("", LIMIT, "claude-lead"),
        ("fallback: [codex, pi]", "API Error: Request rejected (429)", "claude-lead"),
        ("fallback: [gemini, codex, pi-2, pi]", LIMIT, "pi-2"),
        ("fallback: pi", LIMIT, "pi"),
        ("fallback: [codex]", LIMIT, "claude-lead"),
    ],
)
def test_a_limit_moves_work_to_the_first_idle_fallback(
    project, ledger, sessions, claude, handoff, setting, error, worker
):
    configure(project, setting)
    sessions.start("codex").fire("UserPromptSubmit", prompt="Think")
    idle = {one.name: one for one in (sessions.start("pi"), sessions.start("pi"))}
    stop_with(claude, error)
    assert find_worker(ledger, handoff) == worker
    if worker in idle:
        heard = idle[worker].fire("FileChanged").text
        assert "| Build it" in heard and "claude-lead hit its usage limit" in heard
        assert list_needs(ledger) == []
        assert "Stop working on it" in claude.fire("UserPromptSubmit", prompt="Continue").text


def test_a_fallback_that_was_busy_takes_over_when_it_stops(project, sessions, claude, handoff):
    configure(project, "fallback: [codex]")
    codex = sessions.start("codex")
    codex.fire("UserPromptSubmit", prompt="Think")
    stop_with(claude, LIMIT)
    heard = codex.fire("Stop")
    assert heard.kind == "continue" and "| Build it" in heard.text


@pytest.mark.parametrize("value", ["on", "[1]", "[a b]", "{a: b}"])
def test_a_fallback_that_names_no_agents_is_refused(project, ledger, value):
    configure(project, f"fallback: {value}")
    assert "[codex, pi]" in project.run("note", "hi", code=1).stderr


def change_task(lead, number, status="", subject="", **fields):
    response = {"success": True, "taskId": number, "statusChange": {"to": status}}
    use(lead, "PostToolUse", "TaskUpdate", {"subject": subject}, response, **fields)


def test_a_killed_leads_requester_hears_which_tasks_remain(project, sessions, claude, handoff):
    configure(project, "mirror_rules:\n  - {action: drop, pattern: payroll}")
    for number, subject in enumerate(["Parse", "Print", "Scrap", "Fix payroll", "Test"]):
        change_task(claude, str(number), subject=subject)
    change_task(claude, "9", subject="A teammate's idea", **CODER)
    change_task(claude, "0", "completed", "A teammate's wording", **CODER)
    change_task(claude, "2", "deleted")
    for status in ("completed", "in_progress"):
        change_task(claude, "4", status, **CODER)
    pi = sessions.start("pi")
    claude.kill()
    heard = pi.fire("Stop").text
    assert f"claude-lead was killed with your handoff {handoff} still open" in heard
    assert "done (1):\n| - Parse\n" in heard
    assert "remaining (4):\n| - Print\n| - Test\n| - and 2 more\n" in heard
    assert not any(is_stored(project.folder, words) for words in ("A teammate", "Fix payroll"))
    assert pi.fire("Stop") == SILENCE


def test_a_kill_is_still_known_after_a_hook_that_outlived_it(ledger, sessions, claude, handoff):
    pi, running = sessions.start("pi"), find_session(ledger.project.folder, claude.id)
    claude.kill()
    update_session(ledger.project, running, lambda session: session)
    assert "claude-lead was killed" in pi.fire("Stop").text
