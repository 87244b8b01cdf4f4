"""A commit has an author too."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.guard.support import IDENTITY, Agent, find_advice
from tests.hooks.support import SILENCE


@pytest.fixture
def author(project, sessions):
    """Its commit is the last on `main`, and `origin` has the one before."""
    project.write("a.py", "one\n")
    project.commit_all()
    project.git("clone", "-q", "--bare", ".", "../origin")
    project.git("remote", "add", "origin", "../origin")
    project.git("push", "-qu", "origin", "main")
    author = Agent(sessions, "author")
    author.shell("echo theirs >> a.py; git commit -qam 'Their work'")
    author.end_turn()
    return author


@pytest.fixture
def other(sessions, author):
    return Agent(sessions, "other")


def script(project, text):
    project.write("../job.sh", text)
    return "sh ../job.sh"


def list_drops(project):
    return [one for one in project.json("resume")["needs"] if one["kind"] == "dropped"]


def move_origin(project):
    commit = project.git("commit-tree", "-p", "origin/main", "-m", "Up", "origin/main^{tree}")
    project.git("push", "-q", "../origin", f"{commit.strip()}:refs/heads/main")


def test_what_would_drop_it_goes_to_the_user(project, author, other):
    project.git("config", "alias.oops", "reset --hard")
    for command in (
        "git commit --amend --no-edit",
        "git reset --hard HEAD~1",
        "git reset --soft origin/main",
        "git fetch && git reset @{u}",
        "git commit -m x; git reset HEAD~2",
        "git rebase -i origin/main",
        "git rebase -i --root",
        "git rebase --onto HEAD~1 HEAD",
        "git checkout -B main origin/main",
        "git update-ref refs/heads/main HEAD^",
        "git oops HEAD^",
    ):
        heard = other.foresee(command)
        assert heard.kind == "ask" and "author made" in heard.text, command
        assert "(Their work)" in heard.text
        assert author.foresee(command) == SILENCE, command
    for command in (
        "git reset --hard; git reset HEAD; git reset a.py; git reset HEAD~1 a.py",
        "git commit -m x && git commit --amend && git reset HEAD^",
        "git pull --rebase; git rebase origin/main",
        "git branch saved && git reset --hard HEAD~1",
        "git switch -C fresh origin/main",
    ):
        assert other.foresee(command) == SILENCE, command


def test_deleting_its_only_branch_goes_to_the_user(project, other):
    project.git("switch", "-qc", "side", "origin/main")
    assert other.foresee("git branch -D main").kind == "ask"
    assert other.foresee("git branch -f main").kind == "ask"
    assert other.foresee("git branch -d main; git branch -D side") == SILENCE


def test_a_pushed_commit_and_ones_own_are_free(project, author, other):
    other.shell("echo mine > b.py; git add b.py; git commit -qm Mine")
    for command in ("git commit -q --amend -m Better", script(project, "git reset -q --hard @^")):
        outcome = other.shell(command)
        assert (outcome.before, outcome.after, outcome.done.returncode) == (SILENCE, SILENCE, 0)
    project.git("push", "-q")
    assert other.shell("git reset --hard HEAD~1").before == SILENCE
    assert list_drops(project) == []


def test_a_commit_that_ensemble_made_is_its_callers(project, author, other):
    project.environ["PATH"] += f":{Path(sys.executable).parent}"
    other.append("a.py", "mine\n")
    assert other.foresee("ensemble commit -m Mine && git commit --amend") == SILENCE
    assert other.shell("ensemble commit -m Mine").done.returncode == 0
    assert other.foresee("git commit --amend") == SILENCE
    assert "other made" in author.foresee("git commit --amend").text


def test_a_rebase_keeps_a_commit_and_its_author(project, author, other):
    move_origin(project)
    outcome = other.shell("git pull --rebase")
    assert (outcome.before, outcome.after, outcome.done.returncode) == (SILENCE, SILENCE, 0)
    assert "dropped" not in author.fire("UserPromptSubmit").text and list_drops(project) == []
    assert "author made" in other.foresee("git commit --amend").text


@pytest.mark.parametrize(
    ("text", "way_back"),
    [
        ("git reset --hard HEAD~1", "cherry-pick"),
        ("git rebase --onto HEAD~1 HEAD", "cherry-pick"),
        ("git reset --soft HEAD~1", "branch"),
        ("touch b.py; git add b.py; git commit --amend --no-edit", "branch"),
    ],
)
def test_what_a_script_drops_is_told_with_the_way_back(project, author, other, text, way_back):
    outcome = other.shell(script(project, text))
    assert "you rewrote or dropped author's commit" in outcome.after.text
    [need] = list_drops(project)
    assert need["agent"] == "other" and "Their work" in need["text"]
    told = author.fire("UserPromptSubmit").text
    assert "other rewrote or dropped your commit" in told and need["command"] in told
    assert f" {way_back} " in need["command"]
    env = {**project.environ, **IDENTITY}
    subprocess.run(need["command"], shell=True, cwd=project.root.parent, env=env, check=True)
    assert list_drops(project) == []
    assert "Their work" in project.git("log", "--branches", "--format=%s")


def test_a_rebase_that_pauses_and_skips_the_commit_is_caught(project, author, other):
    other.bash("git switch -qc side @^; echo side >> a.py; git commit -qam Side; git switch -q -")
    assert other.shell("git rebase side").done.returncode == 1
    assert list_drops(project) == [] and "author made" in other.foresee("git rebase --skip").text
    other.shell(script(project, "git rebase --skip"))
    assert len(list_drops(project)) == 1


def test_looking_for_the_way_back_leaves_gits_index_alone(project, author, other):
    other.shell(script(project, "git reset --hard HEAD~1"))
    os.utime(project.root / "a.py", (1, 1))
    index = (project.root / ".git/index").read_bytes()
    other.foresee("git stash pop; git reset --hard HEAD~1")
    assert "cherry-pick" in author.fire("UserPromptSubmit").text and list_drops(project)
    assert (project.root / ".git/index").read_bytes() == index


def test_commits_that_the_culprit_brings_back_stay_their_authors(project, author, other):
    other.shell("touch b.py; git add b.py; git commit -qm Mine")
    author.shell("echo more >> a.py; git commit -qam 'More work'")
    heard = other.shell(script(project, "git reset -q --hard origin/main")).after
    outcome = other.shell(find_advice(heard.text, "Bring it back:"))
    assert (outcome.before, outcome.done.returncode, list_drops(project)) == (SILENCE, 0, [])
    assert project.git("log", "-2", "--format=%s") == "More work\nTheir work\n"
    assert "author made" in other.foresee("git commit --amend").text


def test_git_clean_neither_ends_the_need_nor_revives_it(project, other):
    project.run("install", "git")
    other.shell(script(project, "git reset --hard HEAD~1"))
    [need] = list_drops(project)
    project.git("clean", "-xfd")
    assert list_drops(project) == [need]
    project.run("undo", need["changeId"], "--dismiss")
    project.git("clean", "-xfd")
    assert list_drops(project) == []


def test_a_commit_that_is_back_is_not_told(project, author, other):
    other.shell(script(project, "git reset --hard HEAD~1"))
    project.git("reset", "--hard", "ORIG_HEAD")
    assert "dropped" not in author.fire("UserPromptSubmit").text


def test_the_person_and_not_the_culprit_can_accept_the_loss(project, other):
    project.environ["PATH"] += f":{Path(sys.executable).parent}"
    other.shell(script(project, "git reset --hard HEAD~1"))
    [need] = list_drops(project)
    other.shell(f"ensemble undo {need['changeId']} --dismiss")
    assert list_drops(project) == [need]
    project.run("undo", need["changeId"], "--dismiss")
    assert list_drops(project) == []


def test_what_the_user_did_or_allowed_is_told_and_no_need(project, author, other):
    commit = project.git("rev-parse", "HEAD").strip()
    other.shell("git reset --hard HEAD~1", approved=True)
    assert list_drops(project) == []
    assert "ask the user before" in author.fire("UserPromptSubmit").text
    project.git("reset", "--hard", commit)
    other.shell("touch b.py")
    project.git("reset", "--hard", "HEAD~1")
    assert "the user rewrote or dropped your commit" in author.shell("touch c.py").after.text
    assert list_drops(project) == []


def test_a_refused_command_is_no_leave_for_a_script(project, other):
    assert other.shell("git reset --hard HEAD~1").is_stopped
    other.shell(script(project, "git reset --hard HEAD~1"))
    assert len(list_drops(project)) == 1


def test_the_commit_of_an_agent_that_has_gone_gets_a_remark(project, author, other):
    author.leave()
    heard = other.shell("git reset --hard HEAD~1").before
    assert heard.kind == "context" and list_drops(project) == []
    assert other.shell(find_advice(heard.text, "wanted again:")).done.returncode == 0
    assert "Their work" in project.git("log", "--branches", "--format=%s")
