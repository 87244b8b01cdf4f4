import os

from ensemble.sessions.files import save_session
from ensemble.sessions.session import GONE, Session
from ensemble.system.processes import stamp_process


def bind(project, agent, runtime, session_id, **fields):
    """Record a session whose process is this one, the parent of the server."""
    fields = {"process": stamp_process(os.getpid()), **fields}
    save_session(str(project.folder), Session(agent, runtime, session_id, **fields))


def ask_name(client, meta=None):
    return client.call("note", body="here", meta=meta)["agent"]


def test_it_follows_claude_across_clear_and_rename(project, connect):
    claude = connect(name="claude-code", env={"CLAUDE_CODE_SESSION_ID": "old"})
    assert ask_name(claude) == "claude-mcp"
    bind(project, "claude-lead", "claude", "old")
    assert ask_name(claude) == "claude-lead"
    bind(project, "claude-lead", "claude", "old", state=GONE)
    bind(project, "reviewer", "claude", "new")
    assert ask_name(claude) == "reviewer"


def test_each_call_may_name_its_own_session(project, connect):
    bind(project, "codex", "codex", "one")
    bind(project, "codex-2", "codex", "two")
    client = connect(name="codex-mcp-client", mode="legacy")
    assert ask_name(client, {"threadId": "two"}) == "codex-2"
    assert ask_name(client, {"ai.opencode/sessionID": "one"}) == "codex"
    assert ask_name(client, {"threadId": "no hooks"}) == "codex-mcp"


def test_a_subagent_acts_for_its_lead_but_leaves_its_mail(project, ledger, connect):
    bind(project, "codex", "codex", "lead")
    ledger.send("codex", "for the lead", agent="pi")
    client, meta = connect(), {"threadId": "child", "sessionId": "lead"}
    assert ask_name(client, meta) == "codex"
    for name in ("brief", "inbox", "wait"):
        assert client.refuse(name, meta=meta)["code"] == "lead_only"
    assert client.call("inbox", meta={"threadId": "lead", "sessionId": "lead"})["messages"]


def test_a_runtime_inside_another_is_not_taken_for_it(project, connect):
    bind(project, "claude-lead", "claude", "outer")
    gemini = connect(name="gemini-cli-mcp-client", env={"CLAUDE_CODE_SESSION_ID": "outer"})
    assert ask_name(gemini) == "gemini-mcp"
    bind(project, "gemini", "gemini", "inner")
    assert ask_name(gemini) == "gemini"


def test_the_flag_comes_before_the_variable_and_that_before_the_session(project, connect):
    bind(project, "claude-lead", "claude", "one")
    env = {"PI_ENSEMBLE_AGENT": "docs"}
    assert ask_name(connect(env=env)) == "docs"
    assert ask_name(connect("--agent", "tester", env=env)) == "tester"


def test_it_is_never_the_person(project, ledger, connect):
    ledger.send("human", "private", agent="pi")
    inbox = connect(env={"PI_ENSEMBLE_AGENT": "Human"}).call("inbox")
    assert (inbox["agent"], inbox["messages"]) == ("mcp", [])
    assert "cannot act as human" in project.run("mcp", "--agent", "HUMAN", code=1).stderr


def test_a_rename_outranks_the_variable_that_the_session_started_with(project, connect):
    bind(project, "renamed", "claude", "one", given="docs")
    assert ask_name(connect(env={"PI_ENSEMBLE_AGENT": "docs"})) == "renamed"


def test_it_reads_the_mail_of_a_session_that_is_gone(project, ledger, connect):
    bind(project, "codex", "codex", "one")
    bind(project, "codex-2", "codex", "two", covers=("codex",))
    ledger.send("codex", "mend the roof", agent="pi")
    client, meta = connect(), {"threadId": "two"}
    assert client.call("inbox", meta=meta)["messages"] == []
    bind(project, "codex", "codex", "one", state=GONE)
    inbox = client.call("inbox", meta=meta)
    assert "mend the roof" in inbox["text"] and inbox["unread"] == 0
