import subprocess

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


def test_the_framework_hooks_entry_does_the_same_check(project):
    [hook] = yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_text())
    project.git("rm", "-r", "src")
    assert "claimed by peer" in project.run(*hook["entry"].split()[1:], env=AGENT, code=1).stderr
