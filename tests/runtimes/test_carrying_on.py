"""Work goes on in real runtimes when its agent hits a usage limit, or is killed."""

import pytest

from ensemble import Ledger

from .harness import Claude, Codex, Pi, fail, say, shell, tool, write


@pytest.fixture
def ledger(workspace):
    workspace.ensemble("init")
    workspace.ensemble("install")
    return Ledger(workspace.project, environ=workspace.env)


@pytest.mark.parametrize("runtime", [Claude, Codex])
def test_a_usage_limit_moves_a_typed_task_to_the_fallback(workspace, ledger, runtime):
    (workspace.project / ".pi-ensemble/config.yaml").write_text("fallback: [pi]\n")
    pi = Pi(workspace)
    spare = pi.start()
    spare.turn()
    limited = runtime(workspace)
    session = limited.start()
    limited.script.add(write("b.py", "half = 1\n"))
    limited.script.rule = lambda request: fail(400, "You've hit your usage limit.")
    session.type("Write the parser in b.py")
    spare.wait_saw("hit its usage limit")
    assert pi.saw("| Write the parser in b.py") and pi.saw("half = 1")


def test_an_idle_pi_is_woken_when_its_lead_is_killed(workspace, ledger):
    pi, claude = Pi(workspace), Claude(workspace)
    requester, lead = pi.start(), claude.start(teams=True)
    requester.turn()
    lead.turn()
    claude.script.add(
        *(
            tool("TaskCreate", {"subject": one, "description": "."})
            for one in ("Lex", "Parse", "Nix")
        ),
        tool("TaskUpdate", {"taskId": "1", "status": "completed"}),
        tool("TaskUpdate", {"taskId": "3", "status": "deleted"}),
        say("Under way."),
    )
    requester.turn(shell("ensemble send claude-lead 'Build the compiler'"))
    lead.wait_idle()
    lead.kill()
    requester.wait_saw("claude-lead was killed")
    assert pi.saw("done (1):\n| - Lex\n| Its team's tasks, remaining (1):\n| - Parse\n")
