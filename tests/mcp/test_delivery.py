"""Waiting, cancelling, and mail whose answer never arrives."""

import json
import subprocess

import pytest

from tests.support import wait_until


def await_waiter(project):
    wait_until((project.folder / "presence/codex.seen").exists)


def list_unread(ledger):
    return ledger.inbox(agent="codex", peek=True, since_last_read=True)["messages"]


def test_waits_hold_up_no_other_call_and_share_no_mail(project, ledger, codex):
    waits = [codex.start("wait", timeout="2m") for _ in range(45)]
    await_waiter(project)
    codex.call("note", body="meanwhile")
    assert codex.call("inbox")["messages"] == []
    assert not any(wait.done() for wait in waits)
    ledger.send("codex", "wake up", agent="pi")
    wait_until(lambda: any(wait.done() for wait in waits))
    assert codex.call("inbox")["messages"] == []
    [woken] = [wait.result() for wait in waits if not wait.cancel()]
    assert "| wake up" in woken.content[0].text


def test_wait_tells_how_a_request_ended(ledger, codex):
    asked = codex.call("send", to="pi", body="Build it")["messageId"]
    assert codex.call("wait", messageId=asked, timeout=0)["outcome"] == "timeout"
    question = ledger.send("codex", "Which one?", agent="pi", type="question")["messageId"]
    assert codex.call("wait", messageId=asked)["outcome"] == "attention"
    codex.call("ack", messageId=question, status="done")
    ledger.done(asked, "no compiler", agent="pi", failed=True)
    ended = codex.call("wait", messageId=asked)
    assert ended["outcome"] == "failed"
    assert "failed: no compiler" in ended["text"]


def test_a_cancelled_wait_takes_no_mail(project, ledger, codex):
    wait = codex.start("wait", timeout="2m")
    await_waiter(project)
    wait.cancel()
    codex.call("note", body="after the cancellation")
    sent = ledger.send("codex", "later", agent="pi")["messageId"]
    codex.call("note", body="after the mail")
    assert [one["messageId"] for one in codex.call("inbox")["messages"]] == [sent]


def tell(server, method, params, **fields):
    print(
        json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **fields}),
        file=server.stdin,
        flush=True,
    )


@pytest.fixture
def server(project):
    """A server past its handshake, for what the SDK's client would never do."""
    with project.start("mcp", "--agent", "codex", stdin=subprocess.PIPE) as server:
        client = {"name": "test", "version": "1"}
        greeting = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        tell(server, "initialize", greeting, id=0)
        assert "result" in json.loads(server.stdout.readline())
        tell(server, "notifications/initialized", {})
        yield server
        server.kill()


def leave(server):
    server.stdin.close()
    assert server.wait(120) == 0
    assert "Traceback" not in server.stderr.read()


@pytest.mark.parametrize("name", ["brief", "inbox", "wait"])
def test_mail_stays_unread_if_the_answer_cannot_be_written(project, ledger, server, name):
    ledger.send("codex", "keep me", agent="pi")
    server.stdout.close()
    tell(server, "tools/call", {"name": name}, id=1)
    wait_until((project.folder / "presence/codex.reader").exists)
    tell(server, "tools/call", {"name": "note", "arguments": {"body": "later"}}, id=2)
    wait_until(lambda: "later" in ledger.board())
    leave(server)
    assert len(list_unread(ledger)) == 1


def test_mail_stays_unread_if_its_call_is_cancelled_under_way(ledger, server):
    ledger.send("codex", "keep me", agent="pi")

    def cancel_a_call(_):
        tell(server, "tools/call", {"name": "inbox"}, id=1)
        tell(server, "tools/call", {"name": "search", "arguments": {"text": "x"}}, id=2)
        assert json.loads(server.stdout.readline())["id"] == 2
        tell(server, "notifications/cancelled", {"requestId": 1})
        tell(server, "ping", {}, id=3)
        assert json.loads(server.stdout.readline())["id"] == 3
        raise InterruptedError

    # Our own read holds the reader's lock, and so keeps the server's call under way.
    with pytest.raises(InterruptedError):
        ledger.inbox(agent="codex", deliver=cancel_a_call)
    leave(server)
    assert len(list_unread(ledger)) == 1


def test_answered_mail_is_read_even_if_the_client_leaves_at_once(ledger, server):
    ledger.send("codex", "once", agent="pi")
    print("not json", file=server.stdin)
    tell(server, "tools/call", {"name": "inbox"}, id="one")
    assert "| once" in next(line for line in server.stdout if '"one"' in line)
    leave(server)
    assert list_unread(ledger) == []


def test_the_server_ends_with_its_client_during_a_wait(project, server):
    tell(server, "tools/call", {"name": "wait", "arguments": {"timeout": "1h"}}, id=1)
    await_waiter(project)
    leave(server)


def test_a_session_hears_the_whole_caution_once_and_answers_with_no_type(ledger, sessions, connect):
    sessions.start("pi")
    pi, heard = connect("--agent", "pi"), []
    for tool in ("inbox", "wait", "inbox"):
        asked = ledger.send("pi", "Well?", agent="human", type="question")["messageId"]
        heard.append("cannot prove who typed it" in pi.call(tool)["text"])
    assert heard == [True, False, False]
    assert pi.call("send", to="human", body="Yes", replyTo=asked)["type"] == "result"
