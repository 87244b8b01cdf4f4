"""The commit check in hook files. `tests/runtimes` has configured hooks and the real managers."""

import sys

import pytest

from ensemble import Ledger
from ensemble.install.text_entries import MARK
from tests.systems import needs_posix

from .support import commit, is_commit_refused, list_warnings, run_fix, snapshot, write_program

PYTHON_HOOK = f"""#!{sys.executable}
import os, sys
folder, name = os.path.split(sys.argv[0])
sys.exit(open(folder + "/words").read() + name)
"""
SHELL_HOOK = '#!/bin/sh\necho "$(cat "$(dirname "$0")/words")$(basename "$0")" >&2; exit 1\n'


@pytest.fixture(autouse=True)
def held(project, ledger):
    project.write("a.py", "a\n")
    project.commit_all()
    project.git("config", "--global", "ensemble.hookFiles", "true")
    ledger.claim("a.py", agent="peer")


@needs_posix("symbolic links")
@pytest.mark.parametrize(
    ("folder", "kind"),
    [(".git/hooks", "shell"), (".git/hooks", "link"), ("my hooks", "python")],
)
def test_the_users_hook_runs_under_its_own_name_and_comes_back(project, folder, kind):
    project.git("config", "core.hooksPath", folder)
    project.write(f"{folder}/words", "own ")
    script = PYTHON_HOOK if kind == "python" else SHELL_HOOK
    file = write_program(project, f"{folder}/{'all' if kind == 'link' else 'pre-commit'}", script)
    if kind == "link":
        file.with_name("pre-commit").symlink_to("all")
    before = snapshot(project)
    project.run("install", "git")
    assert project.json("install", "git")["files"] == []
    done = commit(project)
    assert (done.returncode, done.stderr) == (1, "own pre-commit\n")
    assert is_commit_refused(project)
    project.run("uninstall")
    after = snapshot(project)
    assert {path for path in after if after[path] != before.get(path)} <= {
        path for path in after if {"objects", "logs"} & {*path.parts}
    }


def test_a_saved_hook_is_never_overwritten(project):
    project.write(".git/hooks/pre-commit", "first")
    project.run("install", "git")
    project.write(".git/hooks/pre-commit", "second")
    saved = project.root / ".git/hooks/pre-commit.before-ensemble"
    assert str(saved) in project.run("install", "git", code=1).stderr
    assert saved.read_text() == "first"


def test_hooks_shared_by_all_projects_are_changed_only_with_user(project, tmp_path):
    project.git("config", "--global", "core.hooksPath", tmp_path / "shared")
    assert "--user" in project.run("install", "git", code=1).stderr
    assert "--user" in project.run("install", "pi").stdout
    assert not (tmp_path / "shared").exists()
    project.run("install", "git", "--user")
    project.run("install", "pi")
    assert is_commit_refused(project)
    assert (project.add_worktree("../side", "side") / ".pi/extensions").exists()


def test_a_relative_hooks_folder_is_made_in_a_new_worktree(project):
    project.git("config", "core.hooksPath", ".githooks")
    project.run("install", "git")
    side = project.add_worktree("../side", "side")
    assert is_commit_refused(project, side)
    assert project.git("status", "--porcelain", cwd=side) == ""


def test_a_tracked_hook_gets_no_path_and_a_worktree_without_it_is_reported(project):
    project.git("config", "core.hooksPath", ".githooks")
    hook = write_program(project, ".githooks/pre-commit", "#!/bin/sh\ntrue\n")
    project.commit_all()
    side = project.add_worktree("../side", "side")
    assert "Commit it" in project.run("install", "git").stdout
    assert sys.executable not in hook.read_text() and str(project.root) not in hook.read_text()
    assert is_commit_refused(project)
    assert project.git("status", "--porcelain", cwd=side) == ""
    run_fix(project, list_warnings(project)["hooks-git"])
    assert is_commit_refused(project, side)


def test_a_tracked_hook_that_is_no_shell_script_stays(project):
    write_program(project, ".githooks/pre-commit", PYTHON_HOOK)
    project.commit_all()
    project.git("config", "core.hooksPath", ".githooks")
    assert "left alone" in project.run("install", "git").stdout
    assert project.git("status", "--porcelain") == ""
    assert "does not run the commit check" in list_warnings(project)["hooks-git"]


def test_each_project_in_a_subfolder_has_its_commits_checked(project):
    folder = project.write("my app/a.py", "a\n").parent
    project.commit_all()
    Ledger.init(folder, environ=project.environ).claim(str(folder / "a.py"), agent="peer")
    for root in (project.root, folder):
        project.run("install", "git", cwd=root)
    project.run("uninstall")
    assert is_commit_refused(project, folder)
    assert not is_commit_refused(project)


@pytest.mark.parametrize("command", ["install", "uninstall"])
@pytest.mark.parametrize("own", ["", "#!/bin/sh\ntrue\n"])
def test_a_hook_that_names_the_program_itself_is_renewed_or_removed(project, command, own):
    check = "if [ -x /gone/ensemble ]; then /gone/ensemble hook git || exit 1; fi\n"
    joined = own.replace("\n", f"\n# ensemble:begin\n{check}# ensemble:end\n", 1)
    hook = write_program(
        project, ".git/hooks/pre-commit", joined or f"#!/bin/sh\n# {MARK}\n{check}"
    )
    assert "/gone/ensemble, which is gone" in list_warnings(project)["hooks-git"]
    project.run(command, "git")
    if command == "install":
        assert is_commit_refused(project) and "/gone" not in hook.read_text()
    else:
        assert (hook.read_text() if hook.exists() else "") == own
