"""What `plan` believes about forks, against the real programs."""

import json

import pytest

from .harness import Claude, Codex, say, shell, tool


def plan_mode(workspace, driver, context):
    plan = workspace.root / "plan.yaml"
    plan.write_text(f"tasks: [{{id: a, goal: Go, context: {context}}}]")
    done = workspace.ensemble("plan", plan, "--runtime", driver.program, "--json", env=driver.env)
    return json.loads(done.stdout)["tasks"]["a"]["mode"]


@pytest.mark.parametrize("setting", [None, "0", "1"])
def test_claude_code_forks_when_the_plan_says_so(workspace, setting):
    claude = Claude(workspace, env={"CLAUDE_CODE_FORK_SUBAGENT": setting} if setting else {})
    fork = tool("Agent", {"subagent_type": "fork", "description": "Go", "prompt": "Go on"})
    claude.run(shell("echo mark-$((6*7))"), fork, shell("sleep 2"), say())
    forked = claude.teammate("subagent").saw("mark-42")
    assert plan_mode(workspace, claude, "full") == ("inherit-full" if forked else "fresh-capsule")


@pytest.mark.parametrize("second_version", [False, True])
def test_codex_forks_the_whole_chat_or_none(workspace, second_version):
    codex = Codex(workspace)
    if second_version:
        text = codex.settings.read_text()
        codex.settings.write_text(text.replace("[features]", "[features]\nmulti_agent_v2 = true"))
    # This model is shown every tool at once.
    codex.run(say(), args=["-m", "gpt-5.4"])
    offered = json.dumps(codex.script.requests[0].body)
    assert ("Only `all` and `none` are supported" if second_version else "fork_context") in offered
    assert plan_mode(workspace, codex, "recent") == "inherit-full"
