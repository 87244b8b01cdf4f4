"""Wipes that do not say so: aborts, submodules, aliases, and Claude Code's own tool."""

import pytest

from tests.guard.support import Agent
from tests.hooks.support import SILENCE


@pytest.fixture
def agents(project, sessions):
    for name in ("a.py", "b.py", "docs/c.md"):
        project.write(name, "one\n")
    project.commit_all()
    return Agent(sessions, "author"), Agent(sessions, "other")


@pytest.mark.parametrize("verb", ["merge", "cherry-pick"])
def test_an_abort_takes_staged_lines_only(project, agents, verb):
    author, other = agents
    other.bash(
        "git switch -qc side; echo side > b.py; git commit -qam side; git switch -q main;"
        "echo main > b.py; git commit -qam main"
    )
    other.shell(f"git {verb} side")
    author.append("a.py", "theirs\n")
    assert other.foresee(f"git {verb} --abort; git reset --merge") == SILENCE
    author.shell("git add a.py")
    for command in (f"git {verb} --abort", "git reset --merge"):
        heard = other.foresee(command)
        assert heard.kind == "ask" and heard.text.endswith("author has uncommitted work in a.py.")
    assert other.foresee("git am --abort") == SILENCE


def test_work_in_a_submodule_is_guarded(project, agents):
    author, other = agents
    project.git("clone", "-q", ".", "../library")
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", "../library", "lib")
    project.commit_all()
    author.append("lib/a.py", "theirs\n")
    for command in (
        "git submodule update --init --force",
        "git submodule deinit -f lib",
        "git submodule foreach --recursive git reset --hard",
        "git submodule --quiet foreach 'git checkout .'",
        "git reset --hard --recurse-submodules",
    ):
        heard = other.foresee(command)
        assert heard.kind == "ask" and "uncommitted work in lib/a.py" in heard.text, command
    spared = (
        "git submodule update; git submodule update -f docs; git submodule foreach git clean -f"
    )
    assert other.foresee(f"{spared}; git reset --hard") == SILENCE
    project.git("config", "submodule.recurse", "true")
    assert other.foresee("git reset --hard").kind == "ask"


def test_work_in_a_nested_repository_is_guarded(project, agents):
    author, other = agents
    project.git("clone", "-q", ".", "vendor")
    author.append("vendor/a.py", "theirs\n")
    assert other.foresee("git clean -fd") == SILENCE
    assert "uncommitted work in vendor/a.py" in other.foresee("git clean -ffd").text


def test_an_alias_is_read_as_what_it_stands_for(project, agents):
    author, other = agents
    author.append("a.py", "theirs\n")
    for name, text in {
        "co": "checkout",
        "nuke": "!git reset --hard && git clean -fd",
        "back": "!git co --",
        "again": "nuke",
        "ever": "!git ever; git ever; git ever",
        "status": "reset --hard",
    }.items():
        project.git("config", "--global", f"alias.{name}", text)
    for command in (
        "git co -- a.py",
        "git nuke",
        "git again",
        "cd docs; git back a.py",
        "git -c alias.x=stash x",
    ):
        assert "author has uncommitted work in a.py" in other.foresee(command).text, command
    assert other.foresee("git co b.py; git back b.py; git status; git ever; git unknown") == SILENCE


def test_leaving_a_worktree_for_good_is_checked(project, sessions, agents):
    tree = project.add_worktree("../side", "side")
    author, other = Agent(sessions, "first", cwd=tree), Agent(sessions, "second", cwd=tree / "docs")
    author.shell("echo done >> b.py; git commit -qam 'Their work'")
    author.append("a.py", "theirs\n")

    def leave(**given):
        return other.fire("PreToolUse", tool_name="ExitWorktree", tool_input=given)

    assert leave(action="keep") == leave(action="remove") == SILENCE
    heard = leave(action="remove", discard_changes=True)
    assert heard.kind == "ask" and "first has uncommitted work in a.py" in heard.text
    assert "(Their work)" in heard.text
