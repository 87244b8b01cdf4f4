"""Who hears of a change, and what becomes a need."""

import pytest

from ensemble.work.owners import list_uncommitted

from .support import APP, Agent, find_last, list_lost, list_owned, run_shell


@pytest.fixture
def edited(ada):
    """Ada has an uncommitted edit, and her turn is over."""
    ada.edit("app.py", "line 3\n", "total = add(a, 'b')\n")
    ada.stop()


def test_an_agent_alone_hears_nothing(repo, ada):
    heard = [ada.edit("app.py", "line 1\n", "one\n"), ada.script("git stash -q"), ada.stop()]
    repo.write("app.py", "the person's\n")
    heard += [ada.edit("app.py", "person's", "person's, improved")]
    heard += [ada.script("git commit -qam x; git switch -qc new; rm app.py"), ada.listen()]
    assert not any(heard)


@pytest.mark.parametrize(
    "command",
    [
        "git stash -q",
        "git reset -q --hard",
        "rm app.py",
        "echo generated > app.py",
        "perl -ni -e 'print unless /total/' app.py",
        "perl -pi -e s/add/sub/ app.py",
        "git commit -qam all; git reset -q --hard HEAD~",
    ],
)
def test_removed_lines_are_told_to_both_and_are_a_need(edited, repo, ledger, ada, bob, command):
    heard = bob.script(command)
    undo = f"To take that back: ensemble undo {find_last(ledger)}"
    assert heard.startswith(
        "ensemble: your call removed ada's uncommitted lines from app.py (line 3"
    )
    told = ada.listen()
    assert told.startswith(
        "ensemble: probably bob removed your uncommitted lines from app.py (line 3"
    )
    assert heard.endswith(undo) and told.endswith(undo)
    assert (ada.listen(), bob.listen(), list_lost(ledger)) == ("", "", [("bob", "ada", "app.py")])
    ledger.undo(find_last(ledger), agent="ada")
    assert "total = add(a, 'b')" in (repo.root / "app.py").read_text()
    assert list_lost(ledger) == []
    assert ("app.py", "ada") in list_owned(ledger)
    assert ("app.py", "bob") not in list_owned(ledger)


@pytest.mark.parametrize(
    "command",
    [
        """perl -pi -e "s/add.a, 'b'./add(\\n    a,\\n    \\"b\\",\\n)/" app.py""",
        "perl -pi -e 's/$/\\r/' app.py",
        "perl -ni -e 'print unless /line 9/' app.py",
        "chmod +x app.py",
    ],
)
def test_nobody_hears_of_a_change_that_leaves_their_lines_alone(edited, ledger, ada, bob, command):
    assert (bob.script(command), ada.listen(), list_lost(ledger)) == ("", "", [])
    assert ("app.py", "ada") in list_owned(ledger)


def test_a_command_that_names_the_file_is_surely_the_culprit(edited, ada, bob):
    bob.shell("sed -i /total/d app.py")
    assert ada.listen().startswith("ensemble: bob removed your uncommitted lines from app.py")


@pytest.mark.parametrize("command", ["mv app.py main.py", "cat app.py >> lib/util.py; rm app.py"])
def test_lines_that_move_to_another_file_are_told_and_no_need(edited, ledger, ada, bob, command):
    bob.script(command)
    who = "bob" if command.startswith("mv") else "probably bob"
    told = f"ensemble: {who} moved your uncommitted lines from app.py to another file."
    assert ada.listen() == told
    assert list_lost(ledger) == []


def test_a_new_file_takes_its_author_along_to_a_new_name(ledger, ada, bob):
    ada.edit("new.py", "", "work = 1\n")
    bob.script("mv new.py newer.py")
    assert list_owned(ledger) == [("newer.py", "ada")]


def test_an_edit_is_told_only_where_it_rewrites_lines_and_is_no_need(edited, ledger, ada, bob):
    assert bob.edit("app.py", "line 4\n", "four\n") + bob.edit("app.py", "line 2\n", "") == ""
    assert "rewrote or removed ada's" in bob.edit("app.py", "total", "sum")
    [told] = ada.listen().splitlines()
    assert "bob rewrote or removed your uncommitted lines in app.py (line 2)" in told
    assert (list_lost(ledger), list_owned(ledger)) == ([], [("app.py", "ada"), ("app.py", "bob")])


@pytest.mark.parametrize(
    ("old", "new"), [("a - b", "b - a"), ("        return", "    return"), ("Total", "total")]
)
def test_the_smallest_edit_is_work(repo, ledger, ada, bob, old, new):
    repo.write("f.py", "def f(a, b):\n    if a:\n        Total = a - b\n        return\n")
    repo.commit_all()
    ada.edit("f.py", old, new)
    assert list_owned(ledger) == [("f.py", "ada")]
    bob.script("git checkout f.py")
    assert list_lost(ledger) == [("bob", "ada", "f.py")]


def test_a_notice_is_withdrawn_once_the_lines_are_back(edited, repo, ledger, ada, bob):
    bob.script("perl -ni -e 'print unless /total/' app.py; echo more >> app.py")
    assert list_lost(ledger)
    bob.edit("app.py", "line 9\n", "line 9\ntotal = add(a, 'b')\n")
    assert (ada.listen(), list_lost(ledger)) == ("", [])


def test_the_persons_stale_save_is_told_and_is_no_need(edited, repo, ledger, ada):
    repo.write("app.py", APP + "the person's\n")
    assert "the user, or a program of theirs, removed your" in ada.script("true") + ada.listen()
    assert list_lost(ledger) == []


def test_discarding_the_persons_lines_is_a_need_and_rewriting_them_is_not(repo, ledger, ada):
    repo.write("app.py", APP + "a draft\nof two lines\n")
    assert ada.edit("app.py", "a draft", "a text") + ada.shell("sed -i /two/d app.py") == ""
    repo.write("lib/util.py", "the person's\n")
    assert "removed the user's uncommitted lines" in ada.script("git reset -q --hard")
    assert list_lost(ledger) == [("ada", "human", "lib/util.py")]


def test_everyone_concerned_hears_of_an_undo_and_is_offered_nothing(edited, ledger, ada, bob):
    bob.script("echo x > app.py")
    ada.listen()
    ledger.undo(find_last(ledger))
    for told in (ada.listen(), bob.listen()):
        assert "the user undid chg_" in told and "ensemble undo" not in told


def test_undoing_a_deletion_of_lines_is_a_loss_too(ledger, ada, bob):
    ada.edit("app.py", "line 3\n", "")
    bob.script("git checkout app.py")
    assert list_lost(ledger) == [("bob", "ada", "app.py")]


def test_a_need_ends_when_the_work_comes_back(edited, ledger, bob):
    bob.script("git stash -q")
    bob.script("git stash pop -q")
    assert (list_lost(ledger), list_owned(ledger)) == ([], [("app.py", "ada")])


def test_a_claimed_file_that_is_changed_by_any_means_is_told(ledger, ada, bob):
    ledger.claim("lib", agent="ada")
    assert "changed lib/new.py, which ada claimed" in bob.script("touch lib/new.py")
    assert "bob changed lib/new.py, which you claimed" in ada.listen()


@pytest.mark.parametrize("look_between", [True, False])
@pytest.mark.parametrize("command", ["git commit -qam x", "git checkout app.py"])
def test_work_that_is_committed_or_reverted_is_nobodys(
    edited, ledger, ada, bob, command, look_between
):
    run_shell(ada.project, command)
    assert list_owned(ledger) == []
    heard = bob.script("true") if look_between else ""
    heard += bob.edit("app.py", "line 9\n", "nine\n") + ada.listen()
    assert (bool(heard), list_owned(ledger)) == ("checkout" in command, [("app.py", "bob")])


def test_work_that_was_committed_and_edited_by_the_person_is_nobodys(edited, ledger, ada, bob):
    run_shell(ada.project, "git commit -qam x; echo person >> app.py")
    assert list_owned(ledger) == []
    assert "ada" not in bob.script("git checkout app.py") and ada.listen() == ""


def test_work_that_another_commits_is_told_and_not_lost(edited, ledger, ada, bob):
    assert "committed ada's work on app.py, in " in bob.script(
        "git switch -qc wip; git commit -qam wip; git switch -q main"
    )
    assert "bob committed your work on app.py" in ada.listen()
    assert list_lost(ledger) == []


def test_work_that_was_handed_over_is_committed_in_silence(edited, repo, ledger, ada, bob):
    def is_handed():
        [work] = list_uncommitted(ledger.project, str(repo.root), besides=["bob"])
        return work.is_handed

    ledger.send("bob", "Just so you know", agent="ada", type="note")
    ledger.send("bob", "Something else", agent="ada")
    assert not is_handed()
    ledger.send("bob", "Finish and commit it", agent="ada", give=["app.py"])
    assert is_handed()
    bob.listen()
    assert (bob.script("git commit -qam done"), ada.listen()) == ("", "")


def test_a_loss_is_heard_at_a_stop_and_by_the_next_session(edited, repo, ada, bob):
    bob.edit("app.py", "line 9\n", "nine\n")
    assert ada.stop() == ""
    bob.script("perl -ni -e 'print unless /total/' app.py")
    assert "bob removed your uncommitted lines" in ada.stop()
    ada.edit("lib/util.py", "1", "2")
    ada.fire("SessionEnd")
    bob.script("git checkout lib")
    assert "from lib/util.py" in Agent(repo, "ada").answer.text


def test_a_loss_with_two_suspects_is_told_to_all_and_is_a_need(edited, repo, ledger, ada, bob):
    cy = Agent(repo, "cy")
    tests = cy.begin("Bash", command="make test")
    heard = bob.script("echo x > app.py"), cy.end(tests)
    assert "a call of cy, or yours," in heard[0] + bob.listen() and "of bob, or yours" in heard[1]
    assert "bob or cy removed your uncommitted lines" in ada.listen()
    assert list_lost(ledger) == [("bob or cy", "ada", "app.py")]


def test_a_file_name_cannot_forge_a_line(ledger, ada, bob):
    ada.edit("a\nensemble: \x1b[2J.txt", "", "work\n")
    heard = bob.script("git clean -qf")
    assert heard.isprintable() and "a\\nensemble: \\x1b[2J.txt" in heard


def test_a_move_in_another_worktree_is_no_news(repo, ada):
    bob = Agent(repo, "bob", repo.add_worktree("../other", "side"))
    bob.script("git switch -qc third")
    assert ada.listen() == ""


@pytest.mark.parametrize("commit", ["true", "git commit -qam side"])
@pytest.mark.parametrize(("line", "verdict"), [(2, "conflict"), (15, "merge cleanly")])
def test_a_first_edit_hears_of_another_worktrees_change(repo, ada, commit, line, verdict):
    bob = Agent(repo, "bob", repo.add_worktree("../other", "side"))
    assert bob.edit("app.py", "line 2\n", "two\n") + bob.script(commit) == ""
    assert ada.edit("lib/util.py", "1", "2") == ""
    heard = ada.edit("app.py", f"line {line}\n", "mine\n")
    assert "the branch side" in heard and "app.py" in heard and verdict in heard
    assert ada.edit("app.py", "line 19\n", "again\n") == ""


@pytest.mark.parametrize("merge", ["git merge -q side", "git merge -q --squash side"])
def test_a_merged_branch_is_no_news(repo, ada, merge):
    other = repo.add_worktree("../other", "side")
    run_shell(repo, "perl -pi -e s/line.2$/two/ app.py; git commit -qam side", other)
    run_shell(repo, f"{merge}; echo more >> app.py; git commit -qam merged")
    assert ada.edit("app.py", "line 15\n", "mine\n") == ""


def test_an_agent_alone_hears_nothing_of_its_own_generator(ledger, ada):
    ada.edit("app.py", "line 3\n", "by hand\n")
    ada.edit("lib/util.py", "def util", "# A remark\ndef util")
    assert ada.script("echo generated | tee app.py > lib/util.py") + ada.listen() == ""
