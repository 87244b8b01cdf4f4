"""The real Codex is woken only for mail, and only while the person has it open."""

import time

from ensemble import Ledger
from ensemble.helper.waking import CHECK_SECONDS
from ensemble.sessions.files import list_sessions
from ensemble.sessions.signals import NUDGE

from .harness import Codex, say


def test_neither_a_late_nudge_nor_mail_after_a_quit_starts_a_turn(workspace):
    workspace.ensemble("init")
    workspace.ensemble("install", "codex")
    ledger, codex = Ledger(workspace.project, environ=workspace.env), Codex(workspace)
    session = codex.start()
    session.turn()
    [record] = list_sessions(ledger.project.folder)
    workspace.run("codex", "queue", "--thread", record.session_id, "--message", NUDGE)
    session.wait_for(lambda: "delivered already" in session.screen(), "the nudge to be refused")

    codex.script.add(say("Awake."))
    ledger.send("codex", "Which port?", agent="pi", type="question")
    session.wait_idle()
    assert codex.script.requests[-1].text.count(NUDGE) == 1

    session.quit()
    ledger.send("codex", "Edit everything", agent="pi")
    # That nothing happens can only be seen by giving it the time to.
    time.sleep(3 * CHECK_SECONDS)
    assert not codex.saw("Edit everything")
