"""After `git worktree add`, and no other step, the real runtimes are guarded there."""

import shutil

import pytest

from ensemble import Ledger
from ensemble.runtimes.git_coverage import list_unguarded
from tests.repository import layouts
from tests.support import Project

from .harness import Claude, Codex, Pi, shell, write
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
    assert_guarded(Codex(workspace, cwd=new), trust=False)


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
