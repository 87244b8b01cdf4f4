"""After `ensemble install --mcp`, the server and the hooks are one agent in the real runtimes."""

import json

import pytest

from ensemble import Ledger

from .harness import Claude, Codex, shell, tool, until, write
from .harness.gemini import Gemini
from .harness.opencode import OpenCode


def use(driver, name, **args):
    if isinstance(driver, Codex):
        return tool(name, args, namespace="mcp__ensemble")
    if isinstance(driver, OpenCode):
        return tool("execute", {"code": f"return await tools.ensemble.{name}({json.dumps(args)})"})
    spelled = "mcp_ensemble_" if isinstance(driver, Gemini) else "mcp__ensemble__"
    return tool(spelled + name, args)


@pytest.mark.parametrize("runtime", [Claude, Codex, Gemini, OpenCode])
@pytest.mark.parametrize("scope", [(), ("--user",)], ids=["project", "user"])
def test_the_server_acts_as_the_agent_that_the_hooks_named(workspace, runtime, scope):
    driver = runtime(workspace)
    workspace.ensemble("init")
    workspace.ensemble("install", runtime.program, "--mcp", *scope)
    # A scripted model is faster than a server's start, which neither of these waits for.
    args = ["-c", "mcp_servers.ensemble.required=true"] if runtime is Codex else []
    ready = [until("tools.ensemble", busy=True)] if runtime is OpenCode else []
    driver.run(
        *ready,
        use(driver, "claim", paths=["mine.txt"]),
        write("mine.txt", "written\n"),
        shell("ensemble name renamed"),
        use(driver, "claim", paths=["later.txt"]),
        args=args,
    )
    ledger = Ledger(workspace.project, environ=workspace.env)
    events = map(
        json.loads, (workspace.project / ".pi-ensemble/audit.jsonl").read_text().splitlines()
    )
    first = next(event for event in events if event["action"] == "claim")
    assert first["agent"].startswith(f"{runtime.program}-run-")
    assert driver.saw(f"You are {first['agent']} ")
    assert (workspace.project / "mine.txt").read_text() == "written\n"
    assert [claim["agent"] for claim in ledger.claims().values()] == ["renamed", "renamed"]
