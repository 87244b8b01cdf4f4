"""Recording, telling and undoing, in the real runtimes."""

import re
import time

import pytest

from ensemble import Ledger
from ensemble.work.lifetimes import PARALLEL_SECONDS

from .harness import Claude, Codex, Pi, call, edit, read, shell, tool, write
from .harness.gemini import Gemini
from .harness.opencode import OpenCode


@pytest.fixture
def project_name():
    return "my project"


@pytest.fixture
def ledger(workspace):
    (workspace.project / "app.py").write_text("one\ntwo\n")
    (workspace.project / "generate.sh").write_text("echo generated > app.py\n")
    workspace.ensemble("install", "claude", "pi", "codex", "gemini", "opencode")
    workspace.run("git", "add", "--all")
    workspace.run("git", "commit", "--quiet", "--message", "Add the app")
    return Ledger(workspace.project, cwd=workspace.project, environ=workspace.env)


def name(runtime, workspace, agent):
    return runtime(workspace, env={"PI_ENSEMBLE_AGENT": agent})


def list_changed(ledger):
    return [
        (*change["agents"], file["status"], file["path"])
        for change in ledger.changes()
        for file in change["files"]
    ]


@pytest.mark.parametrize("runtime", [Claude, Pi, Codex, Gemini, OpenCode])
def test_edits_and_commands_are_recorded_and_an_agent_alone_hears_nothing(
    workspace, ledger, runtime
):
    driver = name(runtime, workspace, "coder")
    driver.run(
        read("app.py"),
        edit("app.py", "two", "deux"),
        write("new.txt", "new\n"),
        shell("sh generate.sh; exit 3"),
    )
    assert list_changed(ledger) == [
        ("coder", "modified", "app.py"),
        ("coder", "added", "new.txt"),
        ("coder", "modified", "app.py"),
    ]
    assert not driver.saw("chg_")
    ledger.undo(ledger.changes()[-1]["changeId"])
    assert (workspace.project / "app.py").read_text() == "one\ndeux\n"


@pytest.mark.parametrize(("author", "other"), [(Claude, Pi), (Pi, Codex), (Codex, Claude)])
def test_finished_work_that_a_script_overwrites_is_told_and_restored(
    workspace, ledger, author, other
):
    def undo_as_told(request):
        [command] = set(re.findall(r"bob removed your .*?(ensemble undo chg_\w+)", request.text))
        return shell(command)

    name(author, workspace, "ada").run(read("app.py"), edit("app.py", "two", "deux"))
    bob = name(other, workspace, "bob")
    bob.run(shell("sh generate.sh"))
    assert bob.saw("your call removed ada's uncommitted lines from app.py")
    assert (workspace.project / "app.py").read_text() == "generated\n"
    name(author, workspace, "ada").run(call(undo_as_told))
    assert (workspace.project / "app.py").read_text() == "one\ndeux\n"
    assert [agent for agent, *_ in list_changed(ledger)] == ["ada", "bob", "ada"]


def test_codex_is_followed_into_its_workdir(workspace, ledger):
    other = workspace.project / "side"
    workspace.run("git", "worktree", "add", "--quiet", other)
    codex = name(Codex, workspace, "coder")
    codex.run(tool("exec_command", {"cmd": "sh generate.sh", "workdir": str(other)}))
    [change] = ledger.changes()
    assert (change["agents"], change["checkout"]) == (["coder"], "side")


def test_mail_reaches_the_model_and_never_a_script_of_pis(workspace, ledger):
    script = (
        'const text = await tools.read({path: "app.py"});'
        'await tools.write({path: "app.py", content: text + "three\\n"});'
        'return (await tools.bash({command: "exit 7"})).exit_code * 6001;'
    )
    pi = name(Pi, workspace, "coder")
    pi.run(
        call(lambda request: ledger.send("coder", "sent mid-run", agent="peer")),
        tool("codemode", {"code": script}),
        args=("--tools", "+codemode"),
    )
    assert (workspace.project / "app.py").read_text() == "one\ntwo\nthree\n"
    told = pi.script.requests[1].text
    assert "42007" in told and told.count("| sent mid-run") == 1
    assert list_changed(ledger) == [("coder", "modified", "app.py")]


LATE = "sh late.sh"
IN_BACKGROUND = {
    Claude: tool("Bash", {"command": LATE, "run_in_background": True}),
    Gemini: tool("run_shell_command", {"command": LATE, "is_background": True}),
    OpenCode: tool("shell", {"command": LATE, "background": True}),
    Codex: tool("exec_command", {"cmd": LATE, "yield_time_ms": 250}),
}


@pytest.mark.parametrize("runtime", IN_BACKGROUND)
def test_a_command_in_the_background_is_the_author_of_what_it_writes(workspace, ledger, runtime):
    app = workspace.project / "app.py"
    (workspace.project / "late.sh").write_text(
        "until [ -e .git/go ]; do sleep 0.1; done; echo generated > app.py\n"
    )

    def let_it_write(request):
        (workspace.project / ".git/go").touch()
        workspace.wait_for(lambda: "generated" in app.read_text())

    # Codex says nothing until the command is polled, however many calls come between.
    pause = call(lambda request: time.sleep(PARALLEL_SECONDS if runtime is Codex else 0))
    steps = (IN_BACKGROUND[runtime], pause, shell("sh /dev/null"), call(let_it_write))
    name(runtime, workspace, "coder").run(*steps, shell("sh /dev/null"))
    assert list_changed(ledger) == [("coder", "modified", "app.py")]
    assert not ledger.changes()[-1].get("unsure")
