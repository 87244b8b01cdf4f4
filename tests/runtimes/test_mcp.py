"""`ensemble mcp`, called by real runtimes."""

import pytest

from ensemble import Ledger

from .harness import Claude, Codex, tool, update_json


@pytest.fixture
def ledger(workspace):
    workspace.ensemble("init")
    return Ledger(workspace.project, environ=workspace.env)


def set_up_claude(workspace):
    server = {"type": "stdio", "command": "ensemble", "args": ["mcp"]}
    update_json(workspace.project / ".mcp.json", {"mcpServers": {"ensemble": server}})
    settings = workspace.project / ".claude/settings.local.json"
    update_json(settings, {"enabledMcpjsonServers": ["ensemble"]})
    claude = Claude(workspace)
    claude.allowed_tools = ("Bash", "mcp__ensemble")
    return claude, lambda name, **args: tool(f"mcp__ensemble__{name}", args)


def set_up_codex(workspace):
    codex = Codex(workspace)
    with codex.settings.open("a") as settings:
        settings.write('\n[mcp_servers.ensemble]\ncommand = "ensemble"\nargs = ["mcp"]\n')
        settings.write("required = true\nstartup_timeout_sec = 60\n")
    return codex, lambda name, **args: tool(name, args, namespace="mcp__ensemble")


@pytest.mark.parametrize(
    ("set_up", "name"), [(set_up_claude, "claude-mcp"), (set_up_codex, "codex-mcp")]
)
def test_a_handoff_through_the_tools_alone(workspace, ledger, set_up, name):
    driver, use = set_up(workspace)
    asked = ledger.send(name, "look at the parser", agent="pi")["messageId"]
    ledger.claim("held.py", agent="pi", reason="a rewrite")
    driver.run(
        use("wait"),
        use("claim", paths=["held.py"]),
        use("claim", paths=["parser.py"]),
        use("send", to="pi", body="It is sound.", type="result", replyTo=asked),
    )
    assert driver.saw("| look at the parser")
    assert driver.saw("a rewrite")
    message = ledger.show(asked)["message"]
    assert message["readAt"]
    assert message["doneBy"] == name
    assert len(ledger.claims(agent=name)) == 1
