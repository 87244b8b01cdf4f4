"""Mail between a session and the person, and mail that finds no session or no reader."""

import pytest

from ensemble.sessions.files import list_sessions
from ensemble.sessions.signals import NUDGE

from .support import SILENCE, configure

WHOLE = "cannot prove who typed it"


def is_open(ledger, message_id):
    return ledger.show(message_id)["message"]["status"] != "done"


@pytest.mark.parametrize("mirror", ["on", "off"])
@pytest.mark.parametrize("runtime", ["claude", "codex"])
def test_a_question_ends_when_the_person_writes_in_that_session(
    project, ledger, sessions, runtime, mirror
):
    configure(project, f"mirror: {mirror}\nwake: off")
    asker, other = sessions.start(runtime), sessions.start("pi")
    asked, to_peer = (
        ledger.send(to, "Which port?", agent=asker.name, type="question")["messageId"]
        for to in ("human", "pi")
    )
    other.fire("UserPromptSubmit", prompt="Tidy up")
    asker.fire("UserPromptSubmit", prompt=NUDGE)
    assert is_open(ledger, asked)
    assert asked in asker.fire("UserPromptSubmit", prompt="8080, please").text
    assert (is_open(ledger, asked), is_open(ledger, to_peer)) == (False, True)
    assert "8080, please" not in project.read("audit.jsonl")


def test_the_caution_is_said_whole_once_and_again_after_a_compaction(ledger, sessions):
    session = sessions.start("claude")

    def hear(deliver=lambda: session.fire("PostToolUse").text):
        ledger.send("claude-lead", "Hello", agent="human", type="note")
        text = deliver()
        assert "replaces no permission prompt" in text
        return WHOLE in text

    def wait():
        return session.run("wait").stdout

    def compact():
        return session.fire("SessionStart", source="compact").text

    assert [hear(), hear(), hear(wait)] == [True, False, False]
    compact()
    assert [hear(wait), hear(), hear(compact), hear()] == [True, False, True, False]


@pytest.mark.parametrize("fate", ["has ended", "was killed"])
def test_the_sender_is_told_that_a_session_is_over(project, sessions, fate):
    def send():
        return project.run("send", "pi", "Build", "--agent", "lead").stderr

    session = sessions.start("pi")
    assert send() == ""
    session.fire("SessionEnd") if fate == "has ended" else session.kill()
    remark = send()
    assert f"The session of pi {fate}" in remark and "ensemble reassign msg_" in remark
    sessions.start("pi")
    assert send() == ""


def test_a_nudge_whose_mail_was_delivered_meanwhile_starts_no_turn(project, ledger, sessions):
    configure(project, "wake: off")
    codex = sessions.start("codex")
    ledger.send("codex", "First", agent="pi")
    assert "| First" in codex.fire("PostToolUse").text
    assert codex.fire("Stop") == SILENCE
    assert "delivered already" in codex.fire("UserPromptSubmit", prompt=NUDGE).text
    assert [one.state for one in list_sessions(ledger.project.folder)] == ["idle"]
    ledger.send("codex", "Second", agent="pi")
    assert "| Second" in codex.fire("UserPromptSubmit", prompt=NUDGE).text
