import pytest


@pytest.fixture
def offered(ledger, claude):
    message_id = ledger.send("claude-lead", "Review the query builder", agent="pi")["messageId"]
    claude.run("inbox")
    return message_id


@pytest.fixture
def handoff(claude, offered):
    claude.run("ack", offered)
    return offered
