"""One name, one session."""

import json
import shutil

import pytest

from ensemble.sessions.files import find_session
from tests.hooks.support import SILENCE, list_holders

HEADLESS = {"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}


def hide(project, session):
    """Make it look as it does from another pid namespace, after a long time idle."""
    record = project.folder / "sessions" / f"{session.id.encode().hex()}.json"
    unseen = {"process": "1/1/another-namespace", "seen_at": "2001-01-01T00:00:00.000Z"}
    record.write_text(json.dumps(json.loads(record.read_text()) | unseen))


def test_deleting_presence_changes_no_name_and_no_owner(project, sessions, ledger, claude):
    second, third = sessions.start("claude"), sessions.start("claude")
    third.run("name", "scout")
    claude.run("claim", "a.py")
    shutil.rmtree(project.folder / "presence")
    assert third.name == "scout"
    assert second.edit("a.py").kind == "deny"
    assert sessions.start("claude").name == "claude-lead-3"
    assert claude.edit("a.py") == SILENCE
    assert (claude.name, second.name) == ("claude-lead", "claude-lead-2")


def test_an_ended_session_stays_ended_without_presence(project, sessions, claude):
    claude.fire("SessionEnd", reason="other")
    shutil.rmtree(project.folder / "presence")
    assert sessions.start("claude").name == "claude-lead"


def test_a_session_out_of_sight_keeps_its_name_while_it_has_claims(project, sessions, claude):
    claude.run("claim", "a.py")
    hide(project, claude)
    second = sessions.start("claude")
    assert second.edit("a.py").kind == "deny"
    assert claude.edit("a.py") == SILENCE
    assert (claude.name, second.name) == ("claude-lead", "claude-lead-2")


def test_a_session_that_lost_its_name_out_of_sight_is_told_its_new_one(project, sessions, claude):
    hide(project, claude)
    second = sessions.start("claude")
    assert find_session(str(project.folder), claude.id).is_displaced
    assert "You are claude-lead-2" in claude.fire("UserPromptSubmit", prompt="go").text
    assert (second.name, claude.name) == ("claude-lead", "claude-lead-2")


@pytest.mark.parametrize("is_renamed", [False, True])
def test_a_run_that_inherits_a_name_leaves_its_owners_mail_and_claims(sessions, ledger, is_renamed):
    parent = sessions.start("claude", env={"PI_ENSEMBLE_AGENT": "planner"})
    if is_renamed:
        parent.run("name", "scout")
    parent.run("claim", "a.py")
    ledger.send("planner", "for the parent", agent="peer")
    child = sessions.start("claude", env=parent.shell_env | HEADLESS)
    assert child.name.startswith("claude-run-")
    assert "for the parent" not in child.brief + child.fire("Stop").text
    child.fire("SessionEnd", reason="other")
    assert list_holders(ledger) == {"a.py": parent.name}
    assert "for the parent" in parent.fire("PostToolUse").text


def test_two_sessions_that_are_given_one_name_do_not_share_it(sessions):
    first, second = (sessions.start("pi", env={"PI_ENSEMBLE_AGENT": "planner"}) for _ in range(2))
    assert (first.name, second.name) == ("planner", "planner-2")


@pytest.mark.parametrize("name", ["human", "anyone", "everyone"])
def test_no_session_gets_a_name_that_means_someone_else(sessions, claude, name):
    assert sessions.start("pi", env={"PI_ENSEMBLE_AGENT": name}).name == f"{name}-2"
    claude.run("name", name, code=1)


def test_no_session_gets_the_name_under_which_the_person_has_acted(project, sessions, claude):
    project.run("note", "mine")
    assert sessions.start("pi", env={"PI_ENSEMBLE_AGENT": "dev"}).name == "dev-2"
    assert "the person's name" in claude.run("name", "dev", code=1).stderr
