"""After `git worktree add`, and no other step, the real runtimes are guarded there."""

import json
import shutil

import pytest
import tomlkit

from ensemble import Ledger
from ensemble.install.git.coverage import list_unguarded
from tests.repository import layouts
from tests.support import Project

from .harness import Claude, Codex, Pi, shell, update_json, write
from .harness.gemini import Gemini
from .harness.opencode import OpenCode


def lay_out(workspace, layout, *names):
    """Install in one checkout, and give it with a worktree that is added afterwards."""
    project = Project(workspace.project, workspace.home)
    project.environ = workspace.env
    one, _ = layout(project)
    workspace.ensemble("install", *names, cwd=one)
    workspace.ensemble("claim", "held.py", "--agent", "peer", cwd=one)
    return one, layouts.add(project, one, workspace.root / "new")


def assert_guarded(driver, **options):
    steps = write("held.py", "mine\n"), write("free.py", "mine\n"), shell("ensemble claim mine.py")
    driver.run(*steps, **options)
    assert driver.saw("claimed by peer")
    assert not (driver.cwd / "held.py").exists() and (driver.cwd / "free.py").exists()
    claims = Ledger(driver.cwd, environ=driver.workspace.env).claims()
    assert [path for path in claims if path.endswith("mine.py")]


@pytest.mark.parametrize(
    ("runtime", "layout"),
    [
        *((runtime, layouts.plain) for runtime in (Claude, Pi, Gemini, OpenCode)),
        *((runtime, layouts.bare_beside) for runtime in (Claude, Pi)),
        (Claude, layouts.dot_bare),
        (Claude, layouts.worktree_of_submodule),
    ],
)
def test_a_new_worktree_is_guarded(workspace, runtime, layout):
    _, new = lay_out(workspace, layout, runtime.program)
    assert_guarded(runtime(workspace, cwd=new))


@pytest.mark.parametrize("layout", [layouts.plain, layouts.dot_bare, layouts.bare_named_dot_git])
def test_codex_is_guarded_by_the_approval_given_in_another_checkout(workspace, layout):
    one, new = lay_out(workspace, layout, "codex")
    Codex(workspace, cwd=one).trust()
    codex = Codex(workspace, cwd=new)
    # The driver trusts its own folder, which a person would not have done for a new worktree.
    settings = tomlkit.parse(codex.settings.read_text())
    settings["projects"][str(one if layout is layouts.plain else one.parent)] = settings[
        "projects"
    ].pop(str(new))
    codex.settings.write_text(tomlkit.dumps(settings))
    assert_guarded(codex, trust=False)


def test_codex_runs_tracked_hooks_that_also_name_a_command_for_windows(workspace):
    project = Project(workspace.project, workspace.home)
    project.environ = workspace.env
    hooks = project.write(".codex/hooks.json", "{}\n")
    project.commit_all()
    workspace.ensemble("install", "codex")
    workspace.ensemble("claim", "held.py", "--agent", "peer")
    assert "commandWindows" in hooks.read_text()
    assert_guarded(Codex(workspace))


class UnapprovedPi(Pi):
    def command(self, *args):
        return [word for word in super().command(*args) if word != "--approve"]


def test_pi_skips_its_hooks_exactly_where_that_is_reported(workspace):
    one, new = lay_out(workspace, layouts.plain, "pi")
    update_json(workspace.home / ".pi/agent/trust.json", {str(one): True})
    project = Ledger(one, environ=workspace.env).project
    gaps = list_unguarded(project.workspace, workspace.env, with_newest=True)
    [gap] = [gap for gap in gaps if gap.folder == str(new)]
    UnapprovedPi(workspace, cwd=new).run(write("held.py", "mine\n"))
    (new / "held.py").unlink()
    workspace.run(*gap.fix.split())
    assert list_unguarded(project.workspace, workspace.env, with_newest=True) == []
    assert_guarded(UnapprovedPi(workspace, cwd=new))


def test_gemini_does_not_run_unguarded_in_a_worktree_that_it_does_not_trust(workspace):
    one, new = lay_out(workspace, layouts.plain, "gemini")
    gemini = Gemini(workspace, cwd=new)
    (workspace.home / ".gemini/trustedFolders.json").write_text(
        json.dumps({str(one): "TRUST_FOLDER"})
    )
    done = gemini.run(write("held.py", "mine\n"), check=False)
    gemini.script.steps.clear()
    assert done.returncode and "trust" in done.stderr and not (new / "held.py").exists()


def test_a_worktree_in_which_codex_wants_its_own_approval_is_reported(workspace):
    one, new = lay_out(workspace, layouts.bare_beside, "codex")
    shutil.rmtree(workspace.root / "two")
    Codex(workspace, cwd=one).trust()
    codex, project = Codex(workspace, cwd=new), Ledger(new, environ=workspace.env).project
    assert {hook["trustStatus"] for hook in codex.hooks()} == {"untrusted"}
    assert [gap.folder for gap in list_unguarded(project.workspace, workspace.env)] == [str(new)]
    assert_guarded(codex)
    assert list_unguarded(project.workspace, workspace.env) == []


def test_a_worktree_that_claude_code_makes_is_guarded_and_raises_nothing(workspace):
    one, _ = lay_out(workspace, layouts.plain, "claude", "pi")
    claude = Claude(workspace)
    claude.run(shell("echo mine > held.py"), args=["--worktree", "own"])
    own = one / ".claude/worktrees/own"
    assert claude.saw("claimed by peer") and not (own / "held.py").exists()
    project = Ledger(one, environ=workspace.env).project
    assert list_unguarded(project.workspace, workspace.env, with_newest=True) == []
