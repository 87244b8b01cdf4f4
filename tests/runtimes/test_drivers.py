"""The harness itself, against Claude Code, Pi and Codex with no ledger."""

import os
from pathlib import Path

import pytest

from .harness import (
    Claude,
    Codex,
    Pi,
    Workspace,
    call,
    say,
    shell,
    tool,
    until,
    update_json,
    write,
)
from .harness.smoke import check_neutral_steps

each_runtime = pytest.mark.parametrize("runtime", [Claude, Pi, Codex])


@pytest.fixture
def project_name():
    return "my project"


@each_runtime
def test_a_headless_run_plays_every_step(workspace, runtime):
    check_neutral_steps(runtime(workspace))


@each_runtime
def test_a_session_takes_two_turns_and_quits(workspace, runtime):
    driver = runtime(workspace)
    session = driver.start()
    session.turn(write("first.txt", "one\n"))
    session.turn(shell("command -v ensemble"), prompt="Now the second part.")
    assert (workspace.project / "first.txt").read_text() == "one\n"
    assert driver.saw("Now the second part.")
    assert driver.saw(str(workspace.bin / "ensemble"))
    assert Path("/proc", str(session.pid)).exists()
    session.quit()
    assert not Path("/proc", str(session.pid)).exists()
    # Codex's terminal interface asks for its announcements whatever the settings say.
    assert set(workspace.model.refused) <= {"CONNECT raw.githubusercontent.com:443"}


@each_runtime
def test_two_agents_of_one_runtime_keep_their_own_scripts(workspace, runtime):
    first, second = runtime(workspace), runtime(workspace)
    sessions = first.start(), second.start()
    sessions[1].turn(shell("echo second-$((1 + 1))"))
    sessions[0].turn(shell("echo first-$((1 + 0))"))
    assert (first.saw("first-1"), first.saw("second-2")) == (True, False)
    assert (second.saw("first-1"), second.saw("second-2")) == (False, True)


def test_a_claude_teammate_plays_its_own_script(workspace):
    claude = Claude(workspace)
    report = tool("SendMessage", {"to": "team-lead", "message": "part is in", "summary": "done"})
    claude.start(teams=True).turn(
        claude.spawn("coder", write("part.txt", "by coder\n"), report, prompt="Write the part."),
        until("part is in"),
        shell("cp part.txt whole.txt"),
    )
    assert (workspace.project / "whole.txt").read_text() == "by coder\n"
    assert claude.teammate("coder").saw("Write the part.")


def test_a_claude_subagent_plays_its_own_script(workspace):
    claude = Claude(workspace)
    claude.teammate("subagent").add(write("part.txt", "by subagent\n"), say("part is in"))
    task = {"description": "part", "prompt": "Write the part.", "subagent_type": "general-purpose"}
    claude.run(tool("Agent", task), until("part is in"))
    assert (workspace.project / "part.txt").read_text() == "by subagent\n"


def test_a_woken_session_plays_the_steps_added_while_it_was_idle(workspace):
    codex = Codex(workspace)
    session = codex.start()
    session.turn()
    codex.script.add(write("woken.txt", "x\n"), say("Awake."))
    thread = codex.script.requests[0].headers["thread-id"]
    workspace.run("codex", "queue", "--thread", thread, "--message", "wake up")
    session.wait_saw("wake up")
    session.wait_idle()
    assert (workspace.project / "woken.txt").exists()


@pytest.mark.parametrize(
    ("runtime", "settings"), [(Claude, ".claude/settings.json"), (Codex, ".codex/hooks.json")]
)
def test_a_turn_is_over_only_after_its_stop_hook(workspace, runtime, settings):
    hook = {"type": "command", "command": "sleep 1; touch stopped"}
    update_json(workspace.project / settings, {"hooks": {"Stop": [{"hooks": [hook]}]}})
    runtime(workspace).start().turn()
    assert (workspace.project / "stopped").exists()


def test_codex_runs_a_hook_only_once_it_is_trusted(workspace):
    hook = {"type": "command", "command": "touch fired"}
    hooks = {"hooks": {"SessionStart": [{"hooks": [hook]}]}}
    update_json(workspace.project / ".codex/hooks.json", hooks)
    codex = Codex(workspace)
    codex.run(trust=False)
    assert not (workspace.project / "fired").exists()
    codex.trust()
    codex.run()
    assert (workspace.project / "fired").exists()


@pytest.mark.parametrize("runtime", [Claude, Codex])
def test_the_sandbox_confines_the_shell(workspace, runtime):
    if runtime is Claude:
        sandbox = {"enabled": True, "failIfUnavailable": True}
        update_json(workspace.project / ".claude/settings.json", {"sandbox": sandbox})
    driver = runtime(workspace)
    driver.run(shell("touch inside ../outside"))
    assert (workspace.project / "inside").exists(), driver.script.requests[-1].text[-1500:]
    assert not (workspace.root / "outside").exists()


def test_a_busy_wait_keeps_the_turn_going_until_the_text_arrives(workspace):
    (workspace.bin / "sleep").write_text("#!/bin/sh\necho >> polls; echo poll-$(wc -l < polls)\n")
    (workspace.bin / "sleep").chmod(0o755)
    Pi(workspace).run(until("poll-3", busy=True), shell("cp polls seen"))
    assert (workspace.project / "seen").read_text() == "\n" * 3


def test_a_failed_callback_fails_the_run(workspace):
    with pytest.raises(ZeroDivisionError):
        Pi(workspace).run(call(lambda request: 1 / 0))


def test_the_model_does_not_see_its_own_words(workspace):
    pi = Pi(workspace)
    pi.run(shell("true # only in the call"))
    assert len(pi.script.requests) == 2
    assert not pi.saw("only in the call")


def test_closing_a_workspace_ends_a_detached_process(model):
    workspace = Workspace(model)
    pid = int(workspace.run("sh", "-c", "setsid sleep 600 & echo $!").stdout)
    os.kill(pid, 0)
    workspace.close()
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)
