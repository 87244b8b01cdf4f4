"""What is stopped over work that no claim covers any more: its author's turn has ended."""

import pytest

from tests.guard.support import Agent, Outcome, find_advice
from tests.hooks.support import SILENCE, configure


@pytest.fixture
def author(project, sessions):
    """It has changed `a.py` and made `new.py`, and is idle."""
    for name in ("a.py", "b.py", "docs/c.md"):
        project.write(name, "one\n")
    project.commit_all()
    author = Agent(sessions, "author")
    author.shell("echo theirs | tee -a a.py new.py")
    author.end_turn()
    return author


@pytest.fixture
def other(sessions, author):
    return Agent(sessions, "other")


def list_committed(project):
    return project.git("show", "--name-only", "--format=", "-z").strip("\0").split("\0")


def test_a_wipe_goes_to_the_user_with_the_files_that_it_would_take(other):
    for command, files in [
        ("git reset --hard", "a.py."),
        ("git stash -u", "a.py, new.py."),
        ("git clean -fd", "new.py."),
        ("cd docs; git restore ../'*.py'", "a.py."),
        ("git pull --rebase --autostash", "a.py."),
    ]:
        heard = other.foresee(command)
        assert heard.kind == "ask", command
        assert heard.text.endswith(f"author has uncommitted work in {files}"), command
    spared = "git restore b.py; git checkout docs; git clean -fd docs; git checkout main; git pull"
    assert other.foresee(spared) == SILENCE


def test_an_autostash_in_gits_settings_counts(project, other):
    project.git("config", "--global", "rebase.autoStash", "true")
    assert "git rebase --autostash" in other.foresee("git rebase main").text
    assert other.foresee("git rebase --no-autostash main; git merge x; git pull") == SILENCE
    project.git("config", "pull.rebase", "true")
    assert other.foresee("git pull").kind == "ask"


def test_an_agent_alone_hears_nothing(project, author):
    for command in ("git stash -u", "git stash pop", "echo x > a.py", "git commit -am all"):
        outcome = author.shell(command)
        assert (outcome.before, outcome.after, outcome.done.returncode) == (SILENCE, SILENCE, 0)


def test_work_is_guarded_until_it_is_committed(project, other):
    assert other.append("a.py", "a targeted edit\n").before == SILENCE
    assert other.foresee("git reset --hard").kind == "ask"
    project.commit_all()
    assert other.foresee("git reset --hard; git clean -fd") == SILENCE


def test_a_gone_agents_work_gets_a_remark_unless_it_has_a_handoff(ledger, author, other):
    author.leave()
    for command in ("git reset --hard", "git commit -am x", "echo x > new.py"):
        heard = other.foresee(command)
        assert heard.kind == "context" and "has gone: author" in heard.text, command
    ledger.send("author", "go on", agent="human")
    assert other.foresee("git reset --hard").kind == "ask"


@pytest.mark.parametrize(("mode", "kinds"), [("off", ["", ""]), ("warn", ["ask", "context"])])
def test_the_guard_setting_holds_for_work_too(project, other, mode, kinds):
    configure(project, f"guard: {mode}")
    assert [other.foresee(one).kind for one in ("git stash", "git commit -am x")] == kinds


def test_a_commit_of_everything_is_refused_with_the_command_for_ones_own(project, sessions, author):
    other = Agent(sessions, "other", cwd=project.root / "docs")
    other.shell("echo mine | tee -a c.md '[x] y.md'; git rm -q ../b.py")
    project.write("notes.txt", "the person's\n")
    heard = other.foresee("git add -A && git commit -qm \"$(cat <<'EOF'\nIt's mine\nEOF\n)\"")
    assert heard.kind == "deny" and "author has uncommitted work in a.py, new.py" in heard.text
    outcome = other.shell(find_advice(heard.text, "Commit only your own:"))
    assert (outcome.before, outcome.done.returncode) == (SILENCE, 0)
    assert list_committed(project) == ["b.py", "docs/[x] y.md", "docs/c.md"]
    assert project.git("log", "-1", "--format=%s") == "It's mine\n"


def test_the_command_for_ones_own_stays_one_short_line(project, author, other):
    author.shell("touch $'two\\nlines\\x1b' ./-x")
    author.end_turn()
    other.shell("seq -f file-number-%g.py 300 | xargs touch")
    heard = other.foresee("git add .; git commit -m $'Subject\\n\\nIt\\'s a body'")
    assert len(heard.text) < 1000
    assert other.shell(find_advice(heard.text, "Commit only your own:")).done.returncode == 0
    assert len(list_committed(project)) == 300
    assert project.git("log", "-1", "--format=%b").strip() == "It's a body"


def test_a_commit_is_judged_by_what_it_takes(project, other):
    project.write("b.py", "two\n")
    for command in ("git commit -am x", "git add *.py; git commit", "git commit -n a.py"):
        assert other.foresee(command).kind == "deny", command
    assert other.foresee("git add -A; git reset a.py new.py; git commit -m x") == SILENCE
    project.git("add", "a.py")
    assert other.foresee("git add b.py; git commit --amend").kind == "deny"
    assert other.foresee("git commit -m x b.py; git commit -a --dry-run") == SILENCE


@pytest.mark.parametrize("is_foreseen", [True, False])
def test_ones_own_hunk_of_a_shared_file_may_be_committed_however_it_was_staged(
    project, other, is_foreseen
):
    project.run("install", "git")
    other.append("a.py", "mine\n")
    run = (
        other.shell
        if is_foreseen
        else lambda command: Outcome(SILENCE, SILENCE, other.bash(command))
    )
    stage = "git update-index --cacheinfo 100644,$(printf '{}' | git hash-object -w --stdin),a.py"
    other.shell(stage.format("one\\ntheirs\\n"))
    refused = run("git commit -m x")
    assert "ensemble commit -m" in refused.before.text + (
        refused.done.stderr if refused.done else ""
    )
    other.shell(stage.format("one\\nmine\\n"))
    assert run("git commit -m x").done.returncode == 0
    assert project.git("show", "HEAD:a.py") == "one\nmine\n"


def test_gits_own_hook_refuses_what_a_script_commits(project, other):
    project.run("install", "git")
    other.append("b.py", "mine\n")
    refused = other.bash("cd docs; git add -A; git commit -m all")
    assert refused.returncode == 1 and "author has uncommitted work in a.py" in refused.stderr
    advice = find_advice(refused.stderr, "Commit only your own:").replace("...", "Mine")
    assert other.bash(f"cd docs; {advice}").returncode == 0
    assert list_committed(project) == ["b.py"]
    person = project.run("hook", "git")
    assert person.stderr == ""


def test_committing_everything_is_put_to_the_user(project, other):
    project.run("install", "git")
    plain_way = find_advice(other.foresee("git commit -am all").text, "this is put to them:")
    outcome = other.shell(plain_way, approved=True)
    assert outcome.before.kind == "ask" and "a.py, new.py" in outcome.before.text
    assert list_committed(project) == ["a.py", "new.py"]


def test_the_variable_for_a_script_is_put_to_the_user_too(other):
    assert other.foresee("PI_ENSEMBLE_COMMIT_ALL=1 make release").kind == "ask"


def test_work_that_was_handed_over_may_be_committed(project, ledger, author, other):
    project.run("install", "git")
    ledger.send("other", "something else", agent="author")
    assert other.foresee("git commit -am theirs").kind == "deny"
    ledger.send("other", "yours now", agent="author", give=["a.py", "new.py"])
    outcome = other.shell("git add -A; git commit -m theirs")
    assert not outcome.is_stopped and list_committed(project) == ["a.py", "new.py"]


def test_a_merge_is_concluded_without_anothers_files(project, other):
    other.bash(
        "git switch -qc side; echo side > b.py; git commit -qm side b.py; git switch -q main;"
        "echo main > b.py; git commit -qm main b.py; git merge side"
    )
    other.shell("echo both > b.py")
    heard = other.foresee("git commit -am merged")
    assert other.shell(find_advice(heard.text, "Commit only your own:")).done.returncode == 0
    assert project.git("status", "--porcelain") == " M a.py\n?? new.py\n"


def test_a_whole_write_over_an_unseen_change_is_denied_until_the_file_is_read(project, other):
    heard = other.write("a.py", "mine\n").before
    assert heard.kind == "deny" and "what author changed" in heard.text and "+theirs" in heard.text
    assert other.foresee("cp b.py a.py").kind == "deny"
    assert other.foresee("grep -v x a.py > /dev/shm/t && mv /dev/shm/t a.py") == SILENCE
    other.read("a.py")
    assert other.write("a.py", "one\ntheirs\nmine\n").before == SILENCE
    other.shell("sed -n 1,9p new.py")
    assert other.foresee("echo mine > new.py") == SILENCE


def test_a_stale_view_is_denied_even_after_a_commit_or_the_authors_end(project, author, other):
    other.read("b.py")
    author.append("b.py", "later\n")
    author.leave()
    project.commit_all()
    assert "+later" in other.write("b.py", "one\nmine\n").before.text
    assert other.write("a.py", "never read, and nobody's work\n").before == SILENCE


def test_a_change_that_was_taken_back_stops_no_write(project, author, other):
    other.read("b.py")
    author.append("b.py", "later\n")
    author.end_turn()
    project.git("restore", "b.py")
    assert other.write("b.py", "mine\n").before == SILENCE


def test_anothers_stash_goes_to_the_user_from_any_worktree(project, sessions, author):
    side = Agent(sessions, "side", cwd=project.add_worktree("../side", "side"))
    assert author.shell("git stash -m parked").before == SILENCE
    # With nothing to stash, the pop would take the author's.
    for command in ("git stash drop", "git stash clear", "git stash; make; git stash pop"):
        heard = side.foresee(command)
        assert heard.kind == "ask" and "author made stash@{0} (On main: parked)" in heard.text
    side.append("b.py", "mine\n")
    assert side.foresee("git stash; make; git stash pop; git stash apply") == SILENCE
    side.shell("git stash")
    assert side.foresee("git stash pop") == SILENCE
    assert side.foresee("git stash pop 'stash@{1}'").kind == "ask"
    assert "side made" in author.foresee("git stash pop").text
    author.leave()
    assert "git stash store" in side.foresee("git stash drop 1").text


def test_a_stash_that_a_script_made_goes_by_its_worktree(project, sessions, author):
    side = Agent(sessions, "side", cwd=project.add_worktree("../side", "side"))
    project.git("stash")
    assert (side.foresee("git stash pop").kind, author.foresee("git stash pop").kind) == ("ask", "")


def test_removing_anothers_worktree_goes_to_the_user(project, sessions, ledger, author):
    side = Agent(sessions, "side", cwd=project.add_worktree("../side", "side"))
    project.add_worktree("../spare", "spare")
    side.append("b.py", "mine\n")
    side.end_turn()
    for command in ("git worktree remove --force side", "rm -rf ../side"):
        heard = author.foresee(command)
        assert heard.kind == "ask" and "side works there" in heard.text and "b.py" in heard.text
    assert author.foresee("git worktree remove ../spare") == SILENCE
    assert side.foresee("git worktree remove -f .") == SILENCE
    side.leave()
    assert author.foresee("git worktree remove -f ../side").kind == "context"


def test_an_undo_of_a_strangers_change_goes_to_the_user(project, author, other):
    [change] = [one["changeId"] for one in project.events() if one.get("agents") == ["author"]]
    assert other.foresee(f"ensemble undo {change}").kind == "ask"
    assert other.foresee(f"ensemble undo {change} --dry-run; ensemble undo chg_none") == SILENCE
    assert author.foresee(f"ensemble undo {change}") == SILENCE
