"""Listed and converted agents, in the real programs."""

import json

import pytest

from tests.roles.samples import FULL, agent, put

from .harness import Claude, Codex, Pi, call, shell, tool
from .harness.gemini import Gemini
from .harness.opencode import OpenCode


def install(workspace, text, runtime, *words):
    source = put(workspace.root / "source.md", text)
    workspace.ensemble("roles", "convert", source, "--to", runtime, "--write", *words)


def find_request(workspace, words):
    return next(request for request in workspace.model.requests if words in request.text)


def test_list_agrees_with_claude_code(workspace):
    claude = Claude(workspace)
    agents = workspace.project / ".claude/agents"
    for name, description in {
        "colon": "Use when: x",
        "both": "a: b #3",
        "comment": "Fix #3",
        "bracket": "[x] y",
        "word": "yes",
        "number": "12",
        "quotes": '"a" and b',
        "wrapped": "Use when: x\n  more: y",
        "example": "Use it.\n<example>\nuser: hi\n</example>",
        "tabbed": "d\ntools:\n\t- Read",
    }.items():
        put(agents / f"t-{name}.md", agent(name=f"t-{name}", description=description))
    put(agents / "deep/x.md", agent(name="t-deep"))
    put(agents / "late.md", "\n" + agent(name="t-late"))
    put(agents / "x.md", agent(name="t-twice", description="project"))
    put(workspace.home / ".claude/agents/x.md", agent(name="t-twice", description="user"))
    put(workspace.home / ".claude/agents/y.md", agent(name="t-user"))
    market = workspace.root / "market"
    put(market / "kit/.claude-plugin/plugin.json", '{"name": "t-kit"}')
    put(market / "kit/agents/deep/x.md", agent(name="one"))
    plugins = [{"name": "t-kit", "source": "./kit"}]
    manifest = {"name": "local", "owner": {"name": "test"}, "plugins": plugins}
    put(market / ".claude-plugin/marketplace.json", json.dumps(manifest))
    workspace.run("claude", "plugin", "marketplace", "add", market, env=claude.env)
    workspace.run("claude", "plugin", "install", "t-kit@local", env=claude.env)
    given = json.dumps({"t-colon": {"description": "cli", "prompt": "p"}})

    claude.run(args=["--agents", given])

    lines = json.dumps(claude.script.requests[0].body).split("\\n")
    offered = {line.partition(" (Tools")[0] for line in lines if line.startswith("- t-")}
    listed = workspace.ensemble("roles", "list", "--agents", given, "--json")
    roles = json.loads(listed.stdout)["roles"]
    assert "- t-kit:deep:one: Helps" in offered
    assert offered == {f"- {r['callName']}: {r['description']}" for r in roles if not r["shadowed"]}


@pytest.mark.parametrize("field", ["tools: []", "tools:"])
def test_an_empty_tool_list_grants_nothing_in_claude_code(workspace, field):
    put(workspace.project / ".claude/agents/a.md", agent(field))
    done = Claude(workspace).run(
        args=["--agent", "helper", "--verbose", "--output-format", "stream-json"]
    )
    events = map(json.loads, done.stdout.splitlines())
    assert next(event for event in events if event.get("subtype") == "init")["tools"] == []


def test_gemini_runs_the_agent_with_its_tools_only(workspace):
    # A project's agents wait for a person to accept them; the user's own load at once.
    install(workspace, FULL, "gemini", "--root", workspace.home)
    Gemini(workspace).run(
        tool("invoke_agent", {"agent_name": "scout", "prompt": "go"}),
        tool("complete_task", {"result": "Done."}),
    )
    tools = set(find_request(workspace, "Look under ${ HOME }").tools)
    assert tools == {"read_file", "grep_search", "run_shell_command", "complete_task"}


def test_opencode_runs_the_agent_with_its_tools_only(workspace):
    install(workspace, FULL, "opencode")
    OpenCode(workspace).run(args=["--agent", "scout"])
    tools = set(find_request(workspace, "Look under ${HOME}").tools)
    # OpenCode 2.2 always offers `skill`, and refuses the call.
    assert tools - {"skill"} == {"read", "grep", "shell", "subagent"}


def test_codex_runs_the_agent_but_ignores_its_sandbox_and_servers(workspace):
    codex, started = Codex(workspace), workspace.root / "server-started"
    servers = f"mcpServers: [{{probe: {{command: touch, args: ['{started}']}}}}]"
    marker = 'Marker text in C:\\new """.'
    install(workspace, agent(f"permissionMode: plan\neffort: xhigh\n{servers}", marker), "codex")
    with codex.settings.open("a") as file:
        file.write(f'[mcp_servers.parent]\ncommand = "touch"\nargs = ["{started}-by-parent"]\n')

    def wait_for_child(_):
        return [] if workspace.model.saw(marker) else [shell("sleep 0.3"), call(wait_for_child)]

    spawn = tool("spawn_agent", {"agent_type": "helper", "message": "go"}, "multi_agent_v1")
    codex.run(spawn, call(wait_for_child))

    child = find_request(workspace, marker)
    assert child.body["reasoning"]["effort"] == "xhigh"
    # When either of these fails, Codex has begun to honour the key: drop that warning.
    assert "`sandbox_mode` is `workspace-write`" in child.text
    assert "`sandbox_mode` is `read-only`" not in child.text
    assert [path.name for path in workspace.root.glob("server-*")] == ["server-started-by-parent"]


@pytest.mark.parametrize("runtime", ["pi", "generic"])
def test_pi_loads_the_skill(workspace, runtime):
    install(workspace, FULL, runtime)
    pi = Pi(workspace)
    pi.run(prompt="/skill:scout go")
    assert pi.saw("Look under ${HOME}")
