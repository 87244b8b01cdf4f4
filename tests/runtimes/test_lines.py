"""Real runtimes share files and commit their own lines."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from ensemble import Ledger
from ensemble.dashboard.glance import take_glance

from .harness import Claude, Codex, Pi, call, edit, read, shell

CLI = "import sys\n\nCOMMANDS = {\n    'help': None,\n}\n"
NEWS = "# News\n\n- First release\n"


@pytest.fixture
def ledger(workspace):
    (workspace.project / "cli.py").write_text(CLI)
    (workspace.project / "NEWS.md").write_text(NEWS)
    workspace.ensemble("install", "claude", "pi", "codex", "git")
    workspace.run("git", "add", "--all")
    workspace.run("git", "commit", "--quiet", "--message", "Start")
    return Ledger(workspace.project, cwd=workspace.project, environ=workspace.env)


def add_feature(name):
    return (
        read("cli.py"),
        edit("cli.py", "    'help': None,", f"    'help': None,\n    '{name}': None,"),
        read("NEWS.md"),
        edit("NEWS.md", "- First release", f"- First release\n- Add {name}"),
    )


def list_changed_lines(workspace, commit):
    diff = workspace.run("git", "show", "--format=", "-U0", commit).stdout.splitlines()
    return [line for line in diff if line[0] in "+-" and line[1:3] not in ("++", "--")]


def test_three_add_to_the_same_files_in_overlapping_turns(workspace, ledger):
    runtimes = {"ada": Claude, "bob": Pi, "cy": Codex}
    drivers = {one: runtimes[one](workspace, env={"PI_ENSEMBLE_AGENT": one}) for one in runtimes}
    together = threading.Barrier(len(drivers), timeout=120)
    # Claude Code itself refuses to edit a file that has changed since it read it.
    pen = threading.Lock()

    def work(name):
        meet = call(lambda _: together.wait() and None)
        take, drop = call(lambda _: pen.acquire() and None), call(lambda _: pen.release())
        commit = shell(f"ensemble commit -m 'Add {name}'")
        # The user has let Codex write to git's folder.
        args = ("--add-dir", str(workspace.project / ".git")) if name == "cy" else ()
        drivers[name].run(meet, take, *add_feature(name), drop, meet, commit, meet, args=args)

    with ThreadPoolExecutor(len(drivers)) as pool:
        list(pool.map(work, drivers))
    log = workspace.run("git", "log", "-3", "--format=%H %s").stdout.splitlines()
    assert {line[41:]: list_changed_lines(workspace, line[:40]) for line in log} == {
        f"Add {name}": [f"+- Add {name}", f"+    '{name}': None,"] for name in drivers
    }
    assert workspace.run("git", "status", "--porcelain").stdout == ""
    for driver in drivers.values():
        told = driver.script.requests[-1].text
        assert re.findall(r"(?:ensemble: |ensemble stopped|chg_).{0,200}", told) == []
    assert take_glance(ledger.project)["needs"] == []


def test_what_codex_cannot_commit_is_a_need_that_one_command_settles(workspace, ledger):
    codex = Codex(workspace, env={"PI_ENSEMBLE_AGENT": "cy"})
    codex.run(*add_feature("cy"), shell("ensemble commit -m 'Add cy'"))
    assert codex.saw("Ask for approval")
    assert workspace.run("git", "log", "-1", "--format=%s").stdout == "Start\n"
    [need] = take_glance(ledger.project)["needs"]
    workspace.run("sh", "-c", need["command"])
    assert workspace.run("git", "log", "-1", "--format=%s").stdout == "Add cy\n"
    assert list_changed_lines(workspace, "HEAD") == ["+- Add cy", "+    'cy': None,"]
    assert take_glance(ledger.project)["needs"] == []
