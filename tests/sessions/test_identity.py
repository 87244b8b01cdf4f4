import json
import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from ensemble.core.frozen import replace
from ensemble.sessions import files as records
from tests.hooks.support import SILENCE, list_holders


@pytest.mark.parametrize(
    ("runtime", "lead"), [("claude", "claude-lead"), ("pi", "pi"), ("codex", "codex")]
)
def test_two_sessions_get_their_own_names_and_mail(sessions, ledger, runtime, lead):
    first, second = sessions.start(runtime), sessions.start(runtime)
    assert (first.name, second.name) == (lead, f"{lead}-2")
    ledger.send(lead, "for the first", agent="peer")
    ledger.send(f"{lead}-2", "for the second", agent="peer")
    heard = second.fire("PostToolUse").text
    assert "for the second" in heard and "for the first" not in heard
    assert "for the first" in first.fire("PostToolUse").text


def test_sessions_that_start_at_once_share_no_name(sessions):
    with ThreadPoolExecutor() as pool:
        started = list(pool.map(sessions.start, ["claude"] * 3))
    assert {one.name for one in started} == {"claude-lead", "claude-lead-2", "claude-lead-3"}


@pytest.mark.parametrize("source", ["compact", "resume"])
def test_a_name_survives_with_its_claims_and_handoffs(sessions, ledger, claude, source):
    second = sessions.start("claude")
    handoff = ledger.send("claude-lead-2", "the task", agent="peer", give=["src"])["messageId"]
    second.run("ack", handoff)
    claude.kill()
    if source == "resume":
        second.fire("SessionEnd", reason="prompt_input_exit")
        second.process = sessions.make("claude").process
    brief = second.fire("SessionStart", source=source).text
    assert second.name == "claude-lead-2"
    assert handoff in brief and "You hold:\n- src" in brief


def test_a_name_survives_clear_even_if_another_session_starts_meanwhile(sessions, claude):
    claude.fire("SessionEnd", reason="clear")
    other = sessions.start("claude")
    claude.id = "after-clear"
    claude.fire("SessionStart", source="clear")
    assert (claude.name, other.name) == ("claude-lead", "claude-lead-2")


def test_a_resumed_session_does_not_take_its_name_back_from_a_live_one(sessions, claude):
    claude.fire("SessionEnd", reason="other")
    heir = sessions.start("claude")
    claude.fire("SessionStart", source="resume")
    assert (heir.name, claude.name) == ("claude-lead", "claude-lead-2")


def test_a_dead_sessions_name_and_work_pass_to_the_next(sessions, ledger, claude):
    handoff = ledger.send("claude-lead", "the task", agent="peer", give=["src"])["messageId"]
    claude.fire("PostToolUse")
    claude.kill()
    heir = sessions.start("claude")
    assert heir.name == "claude-lead"
    assert handoff in heir.brief
    assert heir.edit("src/a.py") == SILENCE


def test_mail_to_codex_reaches_the_only_live_codex(sessions, ledger):
    first, second = sessions.start("codex"), sessions.start("codex")
    first.fire("SessionEnd")
    handoff = ledger.send("codex", "the task", agent="peer", give=["src"])["messageId"]
    assert "the task" in second.fire("PostToolUse").text
    assert second.edit("src/a.py").kind == "deny"
    second.run("ack", handoff)
    assert second.edit("src/a.py") == SILENCE


@pytest.mark.parametrize(
    ("process", "quiet_seconds", "is_live"),
    [("1/5/elsewhere", 60, True), ("1/5/elsewhere", 3600, False), ("", 60, True)],
)
def test_an_unseen_process_is_judged_by_its_activity(
    project, ledger, process, quiet_seconds, is_live
):
    folder = str(project.folder)
    records.save_session(
        folder, records.Session("a", "pi", "s", "idle", ledger.project.stamp_now(), process)
    )
    [session] = records.list_sessions(folder, time.time() + quiet_seconds)
    assert session.is_live == is_live


def test_a_reused_pid_is_not_the_session(project, claude):
    [session] = records.list_sessions(str(project.folder))
    pid, start, space = session.process.split("/")
    session = replace(session, process=f"{pid}/{start}0/{space}")
    records.save_session(str(project.folder), session)
    assert records.find_session(str(project.folder), claude.id).state == "gone"


def test_a_child_process_finds_its_session_by_ancestry(project, sessions, claude):
    folder = str(project.folder)
    assert records.find_ancestor_session(folder) is None
    parent = sessions.start("claude", env={"CLAUDE_PID": str(os.getppid())})
    assert records.find_ancestor_session(folder).session_id == parent.id
    assert records.find_ancestor_session(folder, "codex") is None


def test_a_headless_run_takes_no_leads_name_or_mail_unless_given_it(sessions, ledger):
    ledger.send("claude-lead", "for the lead", agent="peer")
    env = {"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}
    run = sessions.start("claude", env=env)
    assert run.name.startswith("claude-run-")
    assert "for the lead" not in run.brief + run.fire("PostToolUse").text
    given = sessions.start("claude", env={**env, "PI_ENSEMBLE_AGENT": "claude-lead"})
    assert "for the lead" in given.brief


@pytest.mark.parametrize("env", [{}, {"PI_ENSEMBLE_AGENT": "planner"}])
def test_renaming_takes_claims_and_mail_along(sessions, ledger, env):
    session = sessions.start("claude", env=env)
    former = session.name
    assert former == env.get("PI_ENSEMBLE_AGENT", "claude-lead")
    session.run("claim", "src")
    session.run("name", "scout")
    session.fire("SessionStart", source="compact")
    ledger.send(former, "to the old name", agent="peer")
    assert session.name == "scout"
    assert list_holders(ledger) == {"src": "scout"}
    assert "to the old name" in session.fire("PostToolUse").text


@pytest.mark.parametrize("name", ["Codex", "human", "no good"])
def test_a_name_that_cannot_be_had_is_refused(sessions, claude, name):
    sessions.start("codex")
    claude.run("name", name, code=1)
    assert claude.name == "claude-lead"


def test_outside_a_session_there_is_nothing_to_rename(project):
    assert "PI_ENSEMBLE_AGENT=scout" in project.run("name", "scout", code=1).stderr
    assert project.json("whoami")["source"] == "login"


def test_a_flag_naming_another_live_session_is_refused(project, sessions, claude):
    second = sessions.start("claude")
    refusal = second.run("note", "x", "--from", "Claude-Lead", code=1).stderr
    assert "You are claude-lead-2" in refusal
    assert "You are claude-lead-2" in second.shell("ensemble inbox --agent claude-lead").text
    second.run("note", "x", "--from", "someone-offline")
    project.run("note", "x", "--from", "claude-lead")


def test_a_runtime_started_from_anothers_shell_is_itself(sessions, claude):
    inner = sessions.start("codex", env=claude.shell_env)
    assert inner.name == "codex"


@pytest.mark.parametrize(
    "marks",
    [{"agent_id": "acoder-1"}, {"agent_id": ""}, {"agent_id": None}, {"agent_type": "coder"}],
)
def test_a_teammate_edits_as_its_lead_and_never_takes_its_mail(ledger, claude, marks):
    ledger.send("claude-lead", "for the lead", agent="peer")
    claude.run("claim", "a.py")
    assert claude.edit("a.py", **marks) == SILENCE
    assert claude.fire("PostToolUse", **marks) == SILENCE
    assert claude.fire("Stop", **marks) == SILENCE
    assert "tell your lead" in claude.shell("ensemble inbox", **marks).text
    assert claude.shell("ensemble status && ensemble inbox --peek", **marks) == SILENCE
    assert "for the lead" in claude.fire("PostToolUse").text


def test_a_lead_started_with_an_agent_type_is_still_the_lead(sessions, ledger):
    lead = sessions.make("claude")
    lead.fire("SessionStart", agent_type="architect")
    ledger.send("claude-lead", "for the lead", agent="peer")
    assert "for the lead" in lead.fire("PostToolUse", agent_type="architect").text


def test_a_teammate_in_its_own_pane_is_no_second_lead(sessions, ledger, claude):
    sessions.start("claude")
    ledger.send("claude-lead", "for the lead", agent="peer")
    arguments = ["--agent-name", "coder", "--team-name", f"session-{claude.id[:8]}"]
    pane = sessions.start("claude", arguments=arguments)
    claude.run("claim", "a.py")
    assert pane.edit("a.py") == SILENCE
    assert "for the lead" not in pane.brief + pane.fire("Stop").text + pane.fire("FileChanged").text
    pane.fire("SessionEnd", reason="other")
    assert list_holders(ledger) == {"a.py": "claude-lead"}


def test_quoted_start_up_text_changes_no_name(sessions, claude):
    claude.fire("PostToolUse", tool_name="Bash", tool_response=sessions.start("codex").brief)
    assert claude.name == "claude-lead"


def test_two_projects_keep_their_planners_apart(project, sessions, ledger, tmp_path):
    other = tmp_path / "other"
    project.run("init", "--root", other)
    ledger.send("planner", "for this project", agent="peer")
    elsewhere = sessions.start("claude", env={"PI_ENSEMBLE_AGENT": "planner"}, cwd=other)
    assert "You are planner" in elsewhere.brief and "for this project" not in elsewhere.brief


def test_cursor_running_claudes_hooks_is_no_claude_lead(project):
    event = {"hook_event_name": "SessionStart", "session_id": "s", "cursor_version": "3"}
    assert project.run("hook", "claude", stdin=json.dumps(event)).stdout == ""
    assert records.list_sessions(str(project.folder)) == []


def test_prompt_names_the_lead_and_needs_no_ledger(bare):
    assert "--agent codex" in bare.run("prompt", "codex").stdout
    assert "claude, pi, codex" in bare.run("prompt", "emacs", code=1).stderr
