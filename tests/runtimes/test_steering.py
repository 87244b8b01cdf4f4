"""Steering real Claude Code, Pi and Codex sessions that nobody types into."""

import pytest

from ensemble import Ledger

from .harness import Claude, Codex, Pi, say, shell

NAMES = {Claude: "claude-lead", Pi: "pi", Codex: "codex"}


@pytest.mark.parametrize("runtime", NAMES)
def test_an_idle_session_takes_an_offer_is_stopped_and_is_missed(workspace, runtime):
    workspace.ensemble("init")
    workspace.ensemble("install")
    ledger, name = Ledger(workspace.project, environ=workspace.env), NAMES[runtime]
    driver = runtime(workspace)
    session = driver.start()
    session.turn()

    first = ledger.send("human", "Shall we?", agent="lead", type="question")["messageId"]
    offer = ledger.send("anyone", "Sweep", agent="lead", after=[first])["messageId"]
    # The second stop answers the reminder of a handoff without a result.
    driver.script.add(shell(f"ensemble ack {offer}"), say("Taken."), say("Still at it."))
    ledger.done(first, "Yes, sweep", agent="human")
    session.wait_idle()
    assert driver.saw("| > Yes, sweep")
    assert ledger.show(offer)["message"]["to"] == name

    driver.script.add(say("Stopped."))
    ledger.cancel(offer, "Wrong branch", agent="human")
    session.wait_idle()
    assert driver.saw("from human (the person)") and driver.saw("Stop working on it")

    driver.script.add(say("Read it."))
    handoff = ledger.send(name, "Build", agent="lead")["messageId"]
    session.wait_idle()
    session.kill()
    wake = ledger.wait(handoff, agent="lead", timeout_seconds=60)
    assert wake["outcome"] == "attention"
    assert f"ensemble reassign {handoff}" in wake["mail"][0]["body"]
