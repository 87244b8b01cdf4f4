import subprocess
import sys

import pytest
import yaml

from tests.hooks.support import configure
from tests.support import REPOSITORY

AGENT = {"PI_ENSEMBLE_AGENT": "codex"}


@pytest.fixture(autouse=True)
def held(project, ledger):
    project.write("src/é b.py", "a\n")
    project.commit_all()
    ledger.claim("src", agent="peer")


def commit(project, env=None, cwd=None):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    return subprocess.run(
        ["git", *identity, "commit", "--all", "--allow-empty", "-m", "change"],
        cwd=cwd or project.root,
        env={**project.environ, **(env or {})},
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("change", ["edit", "rename", "delete"])
def test_an_agents_commit_of_a_held_path_is_refused_and_a_persons_warned(project, change):
    project.run("install", "git")
    if change == "edit":
        project.write("src/é b.py", "b\n")
    else:
        project.git(
            *(["mv", "src/é b.py", "moved.py"] if change == "rename" else ["rm", "-r", "src"])
        )
    for env, code in [(AGENT, 1), (None, 0)]:
        done = commit(project, env)
        assert done.returncode == code
        assert "src/é b.py is already claimed by peer" in done.stderr


def test_a_session_is_known_by_its_shell_in_a_worktree_too(project, claude):
    project.run("install", "git")
    side = project.add_worktree("../side", "side")
    (side / "src/é b.py").write_text("b\n")
    assert "commit by claude-lead" in commit(project, claude.shell_env, side).stderr
    assert commit(project, {"PI_ENSEMBLE_AGENT": "peer"}, side).returncode == 0


@pytest.mark.parametrize("config", ["guard: warn", "guard: off", "guard: ["])
def test_a_lenient_or_broken_config_lets_the_commit_through(project, config):
    project.run("install", "git")
    configure(project, config)
    project.write("src/é b.py", "b\n")
    assert commit(project, AGENT).returncode == 0


@pytest.mark.parametrize("folder", [".git/hooks", "my hooks"])
@pytest.mark.parametrize(
    "script",
    [
        '#!/usr/bin/env bash\necho "own $(basename "$0")" >&2; exit 1\n',
        f"#!{sys.executable}\nraise SystemExit('own pre-commit')\n",
    ],
    ids=["shell", "python"],
)
def test_the_users_hook_still_runs_and_comes_back(project, folder, script):
    project.git("config", "core.hooksPath", folder)
    hook = project.write(f"{folder}/pre-commit", script)
    hook.chmod(0o750)
    project.run("install", "git")
    project.run("install", "git")
    done = commit(project, AGENT)
    assert (done.returncode, done.stderr) == (1, "own pre-commit\n")
    project.write("src/é b.py", "b\n")
    assert "claimed by peer" in commit(project, AGENT).stderr
    project.run("uninstall")
    assert (hook.read_text(), hook.stat().st_mode & 0o777) == (script, 0o750)
    assert not list(hook.parent.glob("*ensemble*"))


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
    assert not (tmp_path / "shared").exists()
    project.run("install", "git", "--user")
    project.write("src/é b.py", "b\n")
    assert commit(project, AGENT).returncode == 1


def test_the_framework_hooks_entry_does_the_same_check(project):
    [hook] = yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_text())
    project.git("rm", "-r", "src")
    assert "claimed by peer" in project.run(*hook["entry"].split()[1:], env=AGENT, code=1).stderr
