"""`ensemble commit` with the real hook managers that stash and reformat."""

import json

import pytest

from tests.work.support import APP, IDENTITY, Agent

from .test_git import put_on_path, run_manager

BOBS = APP.replace("line 4\n", "bob's\n")
BOTH = BOBS.replace("line 3\n", "ada's\n")
SHOUT = 'sed -i "s/^bob\'s/BOB\'S/" "$@"\n'


@pytest.fixture
def repo(project):
    project.write(f"{project.environ['HOME']}/.gitconfig", IDENTITY)
    project.write("app.py", APP)
    project.commit_all()
    Agent(project, "ada").edit("app.py", "line 3\n", "ada's\n")
    Agent(project, "bob").edit("app.py", "line 4\n", "bob's\n")
    return project


def test_pre_commit_stashes_nobodys_lines(repo):
    put_on_path(repo, "pre-commit/bin")
    repo.write("check.sh", '! grep -q ada "$@" && echo checked\n')
    hook = {"id": "own", "name": "own", "entry": "sh check.sh", "language": "system"}
    config = {"repos": [{"repo": "local", "hooks": [hook | {"files": "app.py"}]}]}
    repo.write(".pre-commit-config.yaml", json.dumps(config))
    repo.git("add", "check.sh", ".pre-commit-config.yaml")
    repo.git("commit", "-qm", "Hooks", "--", "check.sh", ".pre-commit-config.yaml")
    run_manager(repo, "pre-commit")
    assert "Passed" in repo.run("commit", "-m", "Bob's", "--agent", "bob").stderr
    assert (repo.git("show", "HEAD:app.py"), (repo.root / "app.py").read_text()) == (BOBS, BOTH)
    assert "Failed" in repo.run("commit", "-m", "Ada's", "--agent", "ada", code=1).stderr
    assert (repo.git("show", "HEAD:app.py"), (repo.root / "app.py").read_text()) == (BOBS, BOTH)


def test_lint_staged_reformats_only_the_commit(repo):
    put_on_path(repo, "managers/node_modules/.bin")
    repo.write("shout.sh", SHOUT)
    repo.write(".lintstagedrc", json.dumps({"*.py": "sh shout.sh"}))
    repo.write(".husky/pre-commit", "lint-staged\n")
    names = ("shout.sh", ".lintstagedrc", ".husky")
    repo.git("add", *names)
    repo.git("commit", "-qm", "Hooks", "--", *names)
    run_manager(repo, "husky")
    repo.run("commit", "-m", "Bob's", "--agent", "bob")
    assert repo.git("show", "HEAD:app.py") == BOBS.replace("bob's", "BOB'S")
    assert (repo.root / "app.py").read_text() == BOTH
    assert repo.git("stash", "list") == ""
