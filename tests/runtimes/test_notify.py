"""`ensemble notify --tmux`, with a real tmux on a socket of its own."""

import subprocess

import pytest

from ensemble import Ledger
from ensemble.notify.tmux import NUDGE

from .harness import Claude, Codex, shell, tool

LINE = NUDGE.format(agent="worker")


@pytest.fixture
def ledger(workspace):
    workspace.ensemble("init")
    return Ledger(workspace.project, environ=workspace.env)


@pytest.fixture
def socket(workspace):
    return workspace.root / "tmux"


@pytest.fixture
def tmux(workspace, socket):
    def tmux(*words):
        return workspace.run("tmux", "-S", socket, "-f", "/dev/null", *words).stdout.strip()

    tmux("new-session", "-d", "cat > other")
    return tmux


@pytest.fixture
def notify(workspace):
    started = []

    def notify(socket, pane):
        process = subprocess.Popen(
            ["ensemble", "notify", "--agent", "worker", "--tmux", pane],
            cwd=workspace.project,
            env={**workspace.env, "TMUX": f"{socket},0,0"},
            stderr=subprocess.PIPE,
            text=True,
        )
        started.append(process)
        while "Watching" not in (line := process.stderr.readline()):
            assert line
        return process

    yield notify
    for process in started:
        process.kill()
        process.communicate()


def open_pane(tmux, command):
    return tmux("new-window", "-d", "-P", "-F", "#{pane_id}", command)


def test_a_burst_types_one_fixed_line(workspace, ledger, socket, tmux, notify):
    pane, typed = open_pane(tmux, "cat > typed"), workspace.project / "typed"
    tmux("copy-mode", "-t", pane)
    process = notify(socket, pane)
    for number in range(5):
        ledger.send("worker", f"secret {number}\nC-c; touch pwned", agent="pi")
    assert "about 5 message" in process.stderr.readline()
    ledger.send("worker", "one more", agent="pi")
    assert "about 1 message" in process.stderr.readline()
    workspace.wait_for(lambda: typed.read_text().count("\n") >= 2)
    assert typed.read_text().splitlines() == [LINE, LINE]
    assert (workspace.project / "other").read_text() == ""
    assert len(ledger.inbox(agent="worker", since_last_read=True)["messages"]) == 6


def test_a_wrong_pane_is_refused_at_once(workspace, ledger, socket, tmux):
    words = ("notify", "--agent", "worker", "--tmux", "%99")
    done = workspace.ensemble(*words, env={"TMUX": f"{socket},0,0"}, check=False)
    assert done.returncode == 1
    assert "%99 was not found" in done.stderr


@pytest.mark.parametrize("verb", ["kill-pane", "kill-server"])
def test_it_says_that_its_pane_is_gone(workspace, ledger, socket, tmux, notify, verb):
    pane = open_pane(tmux, "cat")
    process = notify(socket, pane)
    tmux(verb, *(["-t", pane] if verb == "kill-pane" else []))
    ledger.send("worker", "anyone?", agent="pi")
    assert process.wait(120) == 1
    assert f"pane {pane} is gone" in process.stderr.read()
    assert (workspace.project / "other").read_text() == ""


@pytest.mark.parametrize("runtime", [Claude, Codex])
def test_it_wakes_an_idle_runtime(workspace, ledger, notify, runtime):
    driver = runtime(workspace)
    session = driver.start()
    session.turn()
    notify(session.socket, session.pane)
    driver.script.add(shell("ensemble brief --agent worker"))
    ledger.send("worker", "look at the parser", agent="pi")
    session.wait_saw(LINE)
    session.wait_saw("| look at the parser")


def test_it_leaves_a_dialog_of_claude_open(workspace, ledger, notify):
    claude = Claude(workspace)
    claude.allowed_tools = ()
    session = claude.start()
    claude.script.add(shell("touch approved && ensemble status"))
    session.type("Carry on.")
    session.wait_for(lambda: "Do you want to proceed?" in session.screen())
    process = notify(session.socket, session.pane)
    ledger.send("worker", "hello", agent="pi")
    # Claude Code takes a paste as a message to queue, even during a dialog.
    assert "Nudged" in process.stderr.readline()
    session.wait_for(lambda: "Send or clear" not in session.screen())
    assert "Do you want to proceed?" in session.screen()
    assert not (workspace.project / "approved").exists()


def test_it_leaves_a_dialog_of_codex_open(workspace, ledger, notify):
    codex = Codex(workspace)
    session = codex.start("-a", "on-request")
    request = {"sandbox_permissions": "require_escalated", "justification": "May I?"}
    codex.script.add(tool("exec_command", {"cmd": "touch approved", **request}))
    session.type("Carry on.")
    session.wait_for(lambda: "enter to confirm" in session.screen())
    process = notify(session.socket, session.pane)
    ledger.send("worker", "hello", agent="pi")
    assert "Enter was not pressed" in process.stderr.readline()
    assert "enter to confirm" in session.screen()
    assert not (workspace.project / "approved").exists()
