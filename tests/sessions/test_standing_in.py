"""A second session takes the first one's mail once that has ended, however it asks for mail."""

import json
import threading

import pytest

from ensemble import Ledger


@pytest.mark.parametrize("words", [["inbox"], ["brief"], ["wait", "--timeout", "0"]])
def test_commands_read_the_mail_of_a_session_that_is_gone(sessions, ledger, words):
    first, second = sessions.start("claude"), sessions.start("claude")
    ledger.send("claude-lead", "mend the roof", agent="peer")
    assert "roof" not in second.run(*words, code=None).stdout
    first.kill()
    assert "roof" in second.run(*words).stdout
    assert not unread(ledger)


def unread(ledger):
    return ledger.inbox(agent="claude-lead", since_last_read=True, peek=True)["messages"]


def test_a_session_that_was_given_a_numbered_name_stands_in_too(sessions, ledger):
    second = sessions.start("claude", env={"PI_ENSEMBLE_AGENT": "claude-lead-2"})
    ledger.send("claude-lead", "mend the roof", agent="peer", new=True)
    assert "roof" in second.fire("PostToolUse").text


def test_a_command_that_cannot_see_an_idle_session_leaves_its_mail(project, sessions, ledger):
    first, second = sessions.start("claude"), sessions.start("claude")
    record = project.folder / "sessions" / f"{first.id.encode().hex()}.json"
    unseen = {"process": "1/1/another-namespace", "seen_at": "2001-01-01T00:00:00.000Z"}
    record.write_text(json.dumps(json.loads(record.read_text()) | unseen))
    ledger.send("claude-lead", "mend the roof", agent="peer")
    assert "roof" not in second.run("inbox").stdout
    assert unread(ledger)


def test_a_wait_gives_way_to_a_session_that_starts_meanwhile(project, sessions, ledger):
    first, second = sessions.start("claude"), sessions.start("claude")
    first.kill()

    class Meanwhile(threading.Event):
        """A wait looks at its cancel flag each time that it looks for mail."""

        has_happened = False

        def is_set(self):
            if not self.has_happened:
                self.has_happened = True
                sessions.start("claude")
                ledger.send("claude-lead", "mend the roof", agent="peer")
            return False

    waiter = Ledger(project.root, environ=second.shell_env)
    assert waiter.wait(timeout_seconds=4, cancel=Meanwhile())["outcome"] == "timeout"
    assert unread(ledger)
