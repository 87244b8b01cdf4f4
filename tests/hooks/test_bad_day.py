"""The guard answers where nothing about the session can be saved."""

import shutil

import pytest

from tests.hooks.support import SILENCE
from tests.systems import needs_posix


def block(project, name):
    """No user can make a file below this, root included."""
    shutil.rmtree(project.folder / name, ignore_errors=True)
    (project.folder / name).touch()


def test_without_presence_everything_goes_on(project, sessions, ledger):
    ledger.claim("held.py", agent="peer")
    block(project, "presence")
    first, second = sessions.make("claude"), sessions.make("claude")
    assert first.edit("held.py").kind == "deny"
    assert first.edit("own.py") == SILENCE
    assert second.edit("held.py").kind == "deny"


@pytest.mark.parametrize("is_known", [True, False])
def test_a_session_that_cannot_be_saved_is_guarded(project, sessions, ledger, is_known):
    ledger.claim("held.py", agent="peer")
    session = sessions.start("claude") if is_known else sessions.make("claude")
    block(project, "sessions")
    assert session.edit("held.py").kind == "deny"
    assert session.shell("rm -r .pi-ensemble").kind == "ask"


def test_a_session_with_no_name_is_told(project, sessions):
    block(project, "sessions")
    heard = sessions.make("claude").edit("free.py")
    assert heard.kind == "context" and "ensemble could not" in heard.text


@pytest.mark.parametrize("is_known", [True, False])
@needs_posix("a limit on the size of files")
def test_a_full_disk_lets_no_edit_of_a_held_file_through(project, sessions, ledger, is_known):
    import resource

    ledger.claim("held.py", agent="peer")
    session = sessions.start("claude") if is_known else sessions.make("claude")
    session.options |= {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))}
    assert session.edit("held.py").kind == "deny"


def test_a_reminder_that_cannot_be_remembered_holds_no_stop(project, ledger, claude):
    claude.run("ack", ledger.send("claude-lead", "the task", agent="peer")["messageId"])
    claude.run("inbox")
    (project.folder / "sessions" / "lock").unlink()
    (project.folder / "sessions" / "lock").mkdir()
    assert claude.fire("Stop") == SILENCE
