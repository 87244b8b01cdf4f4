"""Hooks in every worktree, and nothing of this machine in a commit."""

import json
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from ensemble.install.git.coverage import has_hooks, list_unguarded
from ensemble.install.places import HOOK_FILES
from ensemble.install.site import Site
from ensemble.runtimes import RUNTIME_NAMES, load_target
from ensemble.store.checkouts.workspace import Workspace
from tests.repository import layouts
from tests.systems import needs_posix

from .support import list_warnings, run_fix, snapshot


def find_gaps(project, root=None):
    workspace = Workspace(str(root or project.root))
    return {(one.folder, one.names): one for one in list_unguarded(workspace, project.environ)}


def age(project, *names):
    for name in names:
        os.utime(project.root / f".git/worktrees/{name}/commondir", (0, 0))


@pytest.mark.parametrize("name", RUNTIME_NAMES)
def test_each_runtimes_hook_file_is_where_its_adapter_writes(project, name):
    files, root = HOOK_FILES[name], str(project.root)
    for environ in (project.environ, {**project.environ, files.variable or "NONE": "/elsewhere"}):
        for_user = os.path.join(files.locate_home(environ), files.for_user)
        for scope, file in [(False, f"{root}/{files.in_project}"), (True, for_user)]:
            plan = load_target(name).plan_install(Site(root, root, environ, scope))
            assert file in {entry.file for entry in plan.entries}


def test_worktrees_old_and_new_get_everything_and_git_sees_none_of_it(project):
    layouts.make_source(project)
    old = project.add_worktree("../old", "old")
    project.run("install", *RUNTIME_NAMES, "git", "--mcp")
    added = [project.root / "inside", project.root.parent / "new [1]"]
    for at, folder in enumerate(added):
        project.git("worktree", "add", "-q", "--no-checkout", "-b", f"b{at}", folder)
        project.git("reset", "-q", "--hard", cwd=folder)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda folder: project.run("install", "--worktree", cwd=folder), added))
    new = project.add_worktree("../new", "new")
    age(project, "old", "new", "inside")
    assert find_gaps(project) == {}
    for folder in (old, new, *added):
        assert has_hooks("pi", str(folder)) and has_hooks("gemini", str(folder))
        assert (folder / ".codex").is_dir() and (folder / ".mcp.json").exists()
        assert project.git("status", "--porcelain", cwd=folder) == ""
    assert project.git("status", "--porcelain") == "?? inside/\n"
    project.git("worktree", "remove", old)
    project.run("uninstall")
    for folder in (new, *added):
        assert sorted(os.listdir(folder)) == [".git", "a.py", "sub"]
    assert "ensemble" not in (project.root / ".git/info/exclude").read_text()


def test_a_worktree_that_git_ran_no_hook_for_is_reported_with_its_fix(project):
    layouts.make_source(project)
    project.run("install", "claude", "pi", "codex")
    side = project.root.parent / "my side"
    project.git(
        "-c", "core.hooksPath=no-hooks", "worktree", "add", "-q", "--no-checkout", "--detach", side
    )
    assert list(find_gaps(project)) == [(str(side), ("pi", "codex"))]
    run_fix(project, list_warnings(project)["worktrees"])
    assert find_gaps(project) == {}
    shutil.rmtree(side / ".pi")
    project.run("install", "pi", "--user")
    assert find_gaps(project) == {}


def test_a_worktree_that_pi_does_not_trust_is_reported(project):
    _, side = layouts.plain(project)
    project.run("install", "pi")
    age(project, "two")
    trust = "../home/.pi/agent/trust.json"
    project.write(trust, json.dumps({str(project.root): True}))
    assert find_gaps(project)[str(side), ("pi",)].fix == "ensemble install pi --user"
    project.write(trust, json.dumps({str(project.root.parent): True}))
    assert find_gaps(project) == {}


def test_the_hook_for_new_worktrees_goes_with_the_last_runtime(project):
    layouts.make_source(project)
    before = snapshot(project)
    project.run("install", "pi", "gemini")
    project.run("uninstall", "pi")
    assert list_warnings(project) == {}
    assert project.git("status", "--porcelain") == ""
    project.run("uninstall", "gemini")
    assert snapshot(project) == before


@needs_posix("symbolic links")
def test_a_link_that_comes_with_a_worktree_is_not_followed(project):
    outside = project.write("../outside/keep").parent
    (project.root / ".gemini").symlink_to(outside)
    layouts.make_source(project)
    project.git("branch", "linked")
    project.git("rm", "-q", ".gemini")
    project.run("install", "gemini")
    project.git("worktree", "add", "-q", "../side", "linked")
    assert os.listdir(outside) == ["keep"]


def test_a_tracked_file_never_gets_a_path_of_this_machine(project):
    for path in (
        ".claude/settings.local.json",
        ".codex/hooks.json",
        ".mcp.json",
        ".cursor/mcp.json",
    ):
        project.write(path, "{}\n")
    project.write(".codex/config.toml", 'model = "x"\n')
    project.commit_all()
    names = ["claude", "codex", "cursor", "--mcp"]
    project.run("install", *names)
    assert project.json("install", *names)["files"] == []
    project.git("add", "-A")
    staged = project.git("diff", "--cached")
    assert '"ensemble hook codex"' in staged and "mcp_servers.ensemble" in staged
    assert sys.executable not in staged and str(project.root) not in staged
    project.run("uninstall")
    assert project.git("diff", "HEAD") == ""


def test_entries_that_were_committed_are_reported_and_lose_their_paths(project):
    project.commit_all()
    project.run("install", "claude", "pi", "codex")
    project.git("add", "-f", ".claude", ".pi", ".codex")
    project.commit_all()
    assert "holds a path of this machine" in list_warnings(project)["tracked-paths"]
    project.run("install", "claude", "pi", "codex")
    project.git("add", "-A")
    texts = project.git("grep", "--cached", "-h", "")
    assert "hook pi" in texts and sys.executable not in texts and str(project.root) not in texts


@needs_posix("symbolic links")
def test_hooks_that_a_checkout_replaced_are_reported(project):
    project.commit_all()
    project.git("switch", "-qc", "theirs")
    project.write(".gemini/settings.json", "{}")
    project.commit_all()
    project.git("switch", "-q", "main")
    project.run("install", "gemini")
    project.git("switch", "-q", "theirs")
    run_fix(project, list_warnings(project)["hooks-lost"])
    folder = project.write("../bin/keep").parent
    (folder / "git").symlink_to(shutil.which("git"))
    project.environ["PATH"] = str(folder)
    assert list_warnings(project) == {
        "hooks-gemini": "they run plain `ensemble`, so put its folder on PATH"
    }
