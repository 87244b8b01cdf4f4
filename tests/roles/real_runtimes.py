"""The real programs, with only the model scripted: `pytest tests/roles/real_runtimes.py`.

The name keeps this file out of a plain `pytest` run. It needs claude, codex, gemini, opencode and
pi on PATH.
"""

import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from ensemble.roles import convert_file, list_roles
from tests.roles.samples import FULL, agent, put

RUN_SECONDS_MAX = 120


class Bench:
    """A project, a home, and a loopback model that answers with `script(request)`'s events."""

    def __init__(self, root, url):
        self.root, self.url = root, url
        self.home, self.project = root / "home", root / "project"
        self.requests = []
        self.script = lambda request: None
        self.home.mkdir()
        subprocess.run(["git", "init", "-q", self.project], check=True)

    def install(self, text, runtime):
        convert_file(put(self.root / "source.md", text), runtime, self.project, write=True)

    def run(self, *argv, **env):
        return subprocess.run(
            argv,
            cwd=self.project,
            env={"PATH": os.environ["PATH"], "HOME": self.home, "PWD": self.project, **env},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=RUN_SECONDS_MAX,
        )

    def claude(self, *argv):
        return self.run(
            "claude",
            *argv,
            ANTHROPIC_API_KEY="dummy",
            ANTHROPIC_BASE_URL=self.url,
            CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
        )

    def requests_with(self, words):
        return [request for request in self.requests if words in json.dumps(request)]


@pytest.fixture
def bench(tmp_path):
    class Model(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            bench.requests.append(request)
            events = bench.script(request)
            self.send_response(200 if events else 400)
            self.send_header("content-type", "text/event-stream")
            self.end_headers()
            for event in events or ():
                self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as server:
        bench = Bench(tmp_path, f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield bench
        server.shutdown()


def test_list_agrees_with_claude_code(bench):
    agents = bench.project / ".claude/agents"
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
    put(bench.home / ".claude/agents/x.md", agent(name="t-twice", description="user"))
    put(bench.home / ".claude/agents/y.md", agent(name="t-user"))
    market = bench.root / "market"
    put(market / "kit/.claude-plugin/plugin.json", '{"name": "t-kit"}')
    put(market / "kit/agents/deep/x.md", agent(name="one"))
    plugins = [{"name": "t-kit", "source": "./kit"}]
    manifest = {"name": "local", "owner": {"name": "test"}, "plugins": plugins}
    put(market / ".claude-plugin/marketplace.json", json.dumps(manifest))
    bench.claude("plugin", "marketplace", "add", market).check_returncode()
    bench.claude("plugin", "install", "t-kit@local").check_returncode()
    given = json.dumps({"t-colon": {"description": "cli", "prompt": "p"}})

    bench.claude("-p", "hi", "--agents", given)

    lines = json.dumps(bench.requests_with("t-deep")[0]).split("\\n")
    offered = {line.partition(" (Tools")[0] for line in lines if line.startswith("- t-")}
    roles = list_roles(bench.project, bench.home, agents_json=given, managed_dir=bench.root)[
        "roles"
    ]
    assert "- t-kit:deep:one: Helps" in offered
    assert offered == {f"- {r['callName']}: {r['description']}" for r in roles if not r["shadowed"]}


@pytest.mark.parametrize("field", ["tools: []", "tools:"])
def test_an_empty_tool_list_grants_nothing_in_claude_code(bench, field):
    put(bench.project / ".claude/agents/a.md", agent(field, "Marker text."))
    bench.claude("-p", "hi", "--agent", "helper")
    assert not bench.requests_with("Marker text.")[0].get("tools")


def test_gemini_runs_the_agent_with_its_tools_only(bench):
    # A project's agents wait for a person to accept them; the user's own load at once.
    convert_file(put(bench.root / "source.md", FULL), "gemini", bench.home, write=True)
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
    }
    put(bench.home / ".gemini/settings.json", json.dumps(settings))
    trust = {str(bench.project): "TRUST_FOLDER"}
    put(bench.home / ".gemini/trustedFolders.json", json.dumps(trust))

    def script(request):
        if len(bench.requests) == 1:
            call = {"name": "invoke_agent", "args": {"agent_name": "scout", "prompt": "go"}}
            content = {"role": "model", "parts": [{"functionCall": call}]}
            return [{"candidates": [{"content": content, "finishReason": "STOP"}]}]
        return None

    bench.script = script
    env = {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": bench.url}
    done = bench.run("gemini", "-m", "gemini-2.5-pro", "--yolo", "-p", "hi", **env)

    child = bench.requests_with("Look under ${ HOME }")
    assert child, done.stderr
    tools = {tool["name"] for tool in child[0]["tools"][0]["functionDeclarations"]}
    assert tools == {"read_file", "grep_search", "run_shell_command", "complete_task"}


def test_opencode_runs_the_agent_with_its_tools_only(bench):
    bench.install(FULL, "opencode")
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": bench.url + "/v1", "apiKey": "dummy"},
        "models": {"m": {}},
    }
    config = {"provider": {"mock": provider}, "model": "mock/m"}
    put(bench.project / "opencode.json", json.dumps(config))

    argv = ("opencode", "run", "--standalone", "--agent", "scout", "hi")
    done = bench.run(*argv, OPENCODE_DISABLE_MODELS_FETCH="1", OPENCODE_DISABLE_AUTOUPDATE="1")

    child = bench.requests_with("Look under ${HOME}")
    assert child, done.stderr
    tools = {tool["function"]["name"] for tool in child[0]["tools"]}
    # OpenCode 2.2 always offers `skill`, and refuses the call.
    assert tools - {"skill"} == {"read", "grep", "shell", "subagent"}


def test_codex_runs_the_agent_but_ignores_its_sandbox_and_servers(bench):
    started = bench.root / "server-started"
    servers = f"mcpServers: [{{probe: {{command: touch, args: ['{started}']}}}}]"
    extra = f"permissionMode: plan\neffort: xhigh\n{servers}"
    bench.install(agent(extra, 'Marker text in C:\\new """.'), "codex")
    put(
        bench.home / ".codex/config.toml",
        f'model = "gpt-5.5"\nmodel_provider = "mock"\n[analytics]\nenabled = false\n'
        f'[mcp_servers.parent]\ncommand = "touch"\nargs = ["{started}-by-parent"]\n'
        f"[features]\nplugins = false\n"
        f'[model_providers.mock]\nname = "mock"\nbase_url = "{bench.url}/v1"\n'
        f'wire_api = "responses"\n[projects."{bench.project}"]\ntrust_level = "trusted"\n',
    )
    child_asked = threading.Event()

    def script(request):
        if "Marker text" in json.dumps(request):
            child_asked.set()
        elif len(bench.requests) == 1:
            item = {
                "type": "function_call",
                "call_id": "1",
                "namespace": "multi_agent_v1",
                "name": "spawn_agent",
                "arguments": json.dumps({"agent_type": "helper", "message": "go"}),
            }
            return [
                {"type": "response.created", "response": {"id": "1"}},
                {"type": "response.output_item.done", "item": item},
                {"type": "response.completed", "response": {"id": "1"}},
            ]
        child_asked.wait(RUN_SECONDS_MAX / 6)
        return None

    bench.script = script
    done = bench.run("codex", "exec", "-s", "workspace-write", "hi")

    child = bench.requests_with(json.dumps('Marker text in C:\\new """.')[1:-1])
    assert child, (done.stderr, bench.requests[-1]["input"][-1])
    assert child[0]["reasoning"]["effort"] == "xhigh"
    # When either of these fails, Codex has begun to honour the key: drop that warning.
    assert "`sandbox_mode` is `workspace-write`" in json.dumps(child[0])
    assert "`sandbox_mode` is `read-only`" not in json.dumps(child[0])
    assert [path.name for path in bench.root.glob("server-*")] == ["server-started-by-parent"]


@pytest.mark.parametrize("runtime", ["pi", "generic"])
def test_pi_loads_the_skill(bench, runtime):
    bench.install(FULL, runtime)
    provider = {
        "baseUrl": bench.url + "/v1",
        "api": "openai-completions",
        "apiKey": "dummy",
        "models": [{"id": "m"}],
    }
    put(bench.home / ".pi/agent/models.json", json.dumps({"providers": {"mock": provider}}))
    done = bench.run(
        "pi", "--approve", "--model", "mock/m", "-p", "/skill:scout go", PI_OFFLINE="1"
    )
    assert bench.requests_with("Look under ${HOME}"), done.stderr
