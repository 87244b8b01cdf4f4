"""`ensemble commit` and `ensemble diff`, on real git."""

import os
import signal
import sys

import pytest

from ensemble import EnsembleError
from tests.support import wait_until
from tests.systems import needs_posix
from tests.work.support import APP, Agent, list_owned, run_shell

pytestmark = needs_posix("a POSIX shell")


def show(repo, name="app.py", commit="HEAD"):
    return repo.git("show", f"{commit}:{name}")


def refuse(ledger, code, *values, **named):
    head = run_head(ledger)
    with pytest.raises(EnsembleError) as caught:
        ledger.commit(*values, **named)
    assert (caught.value.code, run_head(ledger)) == (code, head), caught.value
    return str(caught.value)


def run_head(ledger):
    return os.popen(f"git -C '{ledger.root}' rev-parse HEAD").read()


def add_hook(repo, name, script):
    repo.write(f".git/hooks/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)


@pytest.fixture
def shared(repo, ada, bob):
    """Ada and Bob have changed neighbouring lines, and the person has begun another."""
    ada.edit("app.py", "line 3\n", "ada's\n")
    bob.edit("app.py", "line 4\n", "bob's\n")
    repo.write("app.py", (repo.root / "app.py").read_text() + "unfinished\n")
    return (repo.root / "app.py").read_bytes()


ADAS, BOBS = APP.replace("line 3\n", "ada's\n"), APP.replace("line 4\n", "bob's\n")
BOTH = ADAS.replace("line 4\n", "bob's\n")


def test_each_commits_its_own_lines_and_the_files_stay(repo, ledger, shared):
    out = repo.run("commit", "-m", "Bob's", "-m", "Why", "--agent", "bob").stdout
    assert (show(repo), repo.git("log", "-1", "--format=%B")) == (BOBS, "Bob's\n\nWhy\n\n")
    head = repo.git("rev-parse", "--short=7", "HEAD")[:7]
    assert out == f"committed {head} for bob\n  modified app.py\n"
    assert list_owned(ledger) == [("app.py", "ada")]
    ledger.commit("Ada's", agent="ada")
    assert (show(repo), repo.git("status", "--porcelain")) == (BOTH, " M app.py\n")
    assert "ada has no uncommitted lines" in refuse(ledger, "nothing_to_commit", "x", agent="ada")
    ledger.commit("The person's")
    assert repo.git("status", "--porcelain") == "" and (repo.root / "app.py").read_bytes() == shared
    assert not [*repo.root.glob(".git/ensemble-commit-*")]


def test_diff_shows_the_lines_by_author(repo, ledger, shared):
    repo.write("notes.txt", "no hook saw this\n")
    found = {(one["path"], *one["agents"]): (one["added"], one["removed"]) for one in ledger.diff()}
    assert found == {
        ("app.py", "ada"): (1, 1),
        ("app.py", "bob"): (1, 1),
        ("app.py", "human"): (1, 0),
        ("notes.txt", "human"): (1, 0),
    }
    text = repo.run("diff", "app.py", "--agent", "ADA").stdout
    assert text.startswith("# ada: +1 -1 in app.py\n") and "\n-line 3\n+ada's\n bob's\n" in text
    assert "+ada's\n line 4" in repo.run("commit", "--dry-run", "--agent", "ada").stdout
    assert show(repo) == APP


@pytest.mark.parametrize("first", ["ada", "bob"])
def test_two_functions_added_at_one_place_are_separated(repo, ledger, ada, bob, first):
    base = "def f():\n    return 1\n\n\ndef z():\n    return 1\n"
    repo.write("m.py", base)
    repo.commit_all()
    blocks = {name: f"def {name}():\n    return 1\n\n\n" for name in ("ada", "bob")}
    ada.edit("m.py", "def z", blocks["ada"] + "def z")
    bob.edit("m.py", "def z", blocks["bob"] + "def z")
    ledger.commit("one", agent=first)
    assert show(repo, "m.py") == base.replace("def z", blocks[first] + "def z")
    ledger.commit("two", agent="bob" if first == "ada" else "ada")
    assert repo.git("status", "--porcelain") == ""


def test_a_change_to_anothers_line_waits_its_turn(repo, ledger, ada, bob, shared):
    bob.edit("app.py", "ada's", "ada's, improved")
    bob.edit("lib/util.py", "1", "2")
    text = refuse(ledger, "out_of_order", "x", agent="bob")
    assert "app.py, line 3: on uncommitted work of ada" in text and "ensemble send ada" in text
    assert text.endswith("ensemble commit -m '...' -- lib/util.py")
    ledger.commit("first", agent="ada")
    assert show(repo) == ADAS
    ledger.commit("second", agent="bob")
    assert show(repo) == BOTH.replace("ada's", "ada's, improved")


def test_two_who_rewrote_each_others_lines_do_not_wait_for_ever(repo, ledger, ada, bob):
    for agent, old, new in [(ada, "line 3", "one"), (bob, "one", "two"), (ada, "two", "three")]:
        agent.edit("app.py", old, new)
    assert ledger.commit("1", agent="ada")["waiting"] == ["app.py"]
    ledger.commit("2", agent="bob")
    ledger.commit("3", agent="ada")
    assert repo.git("status", "--porcelain") == ""


def test_what_others_have_staged_stays_staged(repo, ledger, ada, shared):
    run_shell(repo, "echo staged >> lib/util.py; git add lib; echo new > n; git add n")
    blob = run_shell(repo, "(git show HEAD:app.py; echo unfinished) | git hash-object -w --stdin")
    repo.git("update-index", "--cacheinfo", f"100644,{blob.strip()},app.py")
    ledger.commit("Ada's", agent="ada")
    assert (show(repo), show(repo, commit="")) == (ADAS, ADAS + "unfinished\n")
    assert repo.git("status", "--porcelain") == "MM app.py\nM  lib/util.py\nA  n\n"


@pytest.mark.parametrize(
    "command",
    [
        "echo new > 'a b\né.txt'; : > empty",
        "git rm -q app.py",
        "mv lib/util.py lib/tools.py",
        "rm -r lib; echo file > lib",
        "rm app.py; mkdir app.py; echo x > app.py/inner",
        "printf 'a\\0b' > image.bin",
        "head -c 6000000 /dev/zero > large.bin",
        "chmod +x app.py",
        "ln -s app.py link; rm lib/util.py; ln -s ../app.py lib/util.py",
        "printf 'no end' >> app.py",
        "for n in 1 2 3 4 5 6; do echo $n > file$n; done",
    ],
)
def test_any_kind_of_change_is_committed_whole(repo, ledger, ada, bob, command):
    bob.edit("other.txt", "", "bob's\n")
    ada.script(command)
    assert ledger.commit("all", agent="ada")["probable"]
    assert repo.git("status", "--porcelain") == "?? other.txt\n"
    assert list_owned(ledger) == [("other.txt", "bob")] or "large" in command


@pytest.mark.parametrize(
    ("setup", "end"),
    [
        ("git config core.autocrlf true; rm app.py; git checkout app.py", b"\r\n"),
        ("git config core.autocrlf true", b"\n"),
        ("git config core.autocrlf input; sed -i 's/$/\\r/' app.py; git add app.py", b"\r\n"),
        (
            "echo '*.py text eol=crlf' > .git/info/attributes; rm app.py; git checkout app.py",
            b"\r\n",
        ),
    ],
)
def test_line_ends_are_converted_as_git_would(repo, ledger, ada, bob, setup, end):
    run_shell(repo, setup)
    for agent, number in ((ada, 3), (bob, 4)):
        agent.shell(f'sed -i "s/^line {number}/{agent.name}\'s/" app.py')
    assert (repo.root / "app.py").read_bytes().count(b"ada's" + end) == 1
    ledger.commit("Bob's", agent="bob")
    assert run_shell(repo, "git cat-file blob HEAD:app.py") == BOBS
    assert list_owned(ledger) == [("app.py", "ada")]


def test_a_filter_cleans_what_is_committed(repo, ledger, ada, bob):
    run_shell(
        repo,
        "echo 'app.py filter=up' > .git/info/attributes; git config filter.up.clean 'tr A-Z a-z'",
    )
    run_shell(repo, "git config filter.up.smudge 'tr a-z A-Z'; rm app.py; git checkout app.py")
    ada.edit("app.py", "LINE 3", "ADA'S")
    bob.edit("app.py", "LINE 4", "BOB'S")
    for name, text in (("bob", BOBS), ("ada", BOTH)):
        ledger.commit("x", agent=name)
        assert show(repo) == text


def test_the_first_commit_of_a_repository(project, ledger):
    run_shell(project, "git init -q; git config user.name t; git config user.email t@t.invalid")
    Agent(project, "ada").edit("a.py", "", "a\n")
    Agent(project, "bob").edit("b.py", "", "b\n")
    ledger.commit("first", agent="ada")
    assert project.git("status", "--porcelain") == "?? b.py\n"


def test_a_formatters_layout_is_committed_with_the_lines(repo, ledger, ada, bob):
    ada.edit("lib/util.py", "    return 1\n", "    return 1\ndef f( a,b ):\n  return {'a':a}\n")
    assert bob.script(f"{sys.executable} -m ruff format --no-cache -q lib") + ada.listen() == ""
    ledger.commit("Ada's", agent="ada")
    assert repo.git("status", "--porcelain") == ""


def test_lines_of_several_candidates_are_taken_only_by_name(repo, ledger, ada, bob):
    ada.edit("app.py", "line 3\n", "ada's\n")
    tests = bob.begin("Bash", command="make test")
    ada.script("echo generated > out.txt")
    bob.end(tests)
    assert ledger.commit("own", agent="ada")["shared"] == ["out.txt"]
    assert "name what is yours" in refuse(ledger, "nothing_to_commit", "x", agent="ada")
    assert ledger.commit("named", "out.txt", agent="ada")["probable"] == ["out.txt"]


def test_a_check_sees_only_what_would_be_committed(repo, ledger, ada, shared):
    repo.write("deps.log", "ignored, and so installed\n")
    assert "ended with 1" in refuse(
        ledger, "check_failed", "x", agent="ada", check="grep bob app.py"
    )
    ledger.commit("x", agent="ada", check="grep ada app.py && cat deps.log && rm app.py")
    assert (show(repo), (repo.root / "app.py").read_bytes()) == (ADAS, shared)


def test_a_check_is_repeated_if_the_branch_moves_meanwhile(repo, ledger, shared, tmp_path):
    other = f"cd {repo.root} && {sys.executable} -m ensemble commit -m b --agent bob"
    ledger.commit("x", agent="ada", check=f"cat app.py >> {tmp_path}/seen; ({other}); true")
    assert (tmp_path / "seen").read_text() == ADAS + BOTH == ADAS + show(repo)


def test_a_hook_that_stashes_and_reformats_touches_only_the_commit(repo, ledger, shared):
    add_hook(repo, "pre-commit", "git stash -kuq; sed -i s/^line.1$/LINE/ app.py; git add -A")
    add_hook(repo, "commit-msg", 'echo "Checked: yes" >> "$1"')
    report = ledger.commit("x", agent="ada")
    assert show(repo) == ADAS.replace("line 1\n", "LINE\n") and report["changedByHooks"] == [
        "app.py"
    ]
    assert "Checked: yes" in repo.git("log", "-1") and (repo.root / "app.py").read_bytes() == shared
    add_hook(repo, "pre-commit", "echo fixed >> app.py; echo Not tidy; exit 1")
    text = refuse(ledger, "commit_failed", "x", agent="bob")
    assert "Not tidy" in text and "+fixed" in text and (repo.root / "app.py").read_bytes() == shared


def test_a_commit_is_signed_if_the_user_signs(repo, ledger, shared):
    signer = "cat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED x\\n' >&2; echo signed"
    add_hook(repo, "signer", signer)
    run_shell(repo, "git config commit.gpgSign true; git config gpg.program .git/hooks/signer")
    ledger.commit("x", agent="ada")
    assert "gpgsig signed" in repo.git("cat-file", "commit", "HEAD")


def test_two_commit_at_once(repo, shared):
    both = [repo.start("commit", "-m", name, "--agent", name) for name in ("ada", "bob")]
    assert [(one.communicate()[1], one.returncode) for one in both] == [("", 0)] * 2
    assert (show(repo), repo.git("status", "--porcelain")) == (BOTH, " M app.py\n")


def test_a_plain_commit_that_comes_first_is_not_taken_out_again(repo, ledger, shared):
    plain = f"unset GIT_INDEX_FILE; cd {repo.root}; rm .git/hooks/pre-commit"
    add_hook(repo, "pre-commit", f"{plain}; echo x > n; git add n; git commit -qm plain")
    ledger.commit("x", agent="ada")
    assert (show(repo), show(repo, "n")) == (ADAS, "x\n")


@pytest.mark.parametrize(("hook", "text"), [("pre-commit", APP), ("post-commit", ADAS)])
def test_killed_it_has_committed_or_changed_nothing(repo, shared, tmp_path, hook, text):
    add_hook(repo, hook, f"touch {tmp_path}/there; sleep 60")
    process = repo.start("commit", "-m", "x", "--agent", "ada", start_new_session=True)
    wait_until((tmp_path / "there").exists)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    wait_until(lambda: not [*repo.root.glob(".git/ensemble-commit-*")])
    assert (show(repo), repo.git("status", "--porcelain")) == (text, " M app.py\n")
    assert (repo.root / "app.py").read_bytes() == shared


def test_during_a_merge_it_says_to_use_git(repo, ledger, shared):
    run_shell(repo, "git rev-parse HEAD > .git/MERGE_HEAD")
    assert "use git" in refuse(ledger, "mid_operation", "x", agent="ada")


def test_anothers_lines_are_for_the_person_or_their_heir(repo, ledger, ada, bob):
    handoff = ledger.send("ada", "Do it", agent="bob")["messageId"]
    ledger.ack(handoff, agent="ada")
    ada.edit("app.py", "line 3\n", "ada's\n")
    ledger.send("bob", "Something else", agent="ada")
    refuse(ledger, "not_yours", "x", agent="bob", author="ada")
    ledger.send("bob", "Done", agent="ada", type="result", reply_to=handoff)
    assert ledger.commit("x", agent="bob", author="ada")["author"] == "ada"
    bob.edit("app.py", "line 4\n", "bob's\n")
    ledger.commit("x", author="bob")
    assert show(repo) == BOTH


def test_a_reassigned_handoffs_lines_are_its_new_workers(repo, ledger, ada, bob):
    handoff = ledger.send("ada", "Do it", agent="pi")["messageId"]
    ledger.ack(handoff, agent="ada")
    ada.edit("app.py", "line 3\n", "half\n")
    ledger.reassign(handoff, "bob")
    bob.listen()
    assert bob.edit("app.py", "half", "ada's") == ""
    ledger.commit("x", agent="bob")
    assert show(repo) == ADAS


def test_the_persons_untracked_file_is_committed_only_by_name(repo, ledger):
    repo.write("draft.txt", "mine\n")
    assert "To add draft.txt" in refuse(ledger, "nothing_to_commit", "x")
    ledger.commit("x", str(repo.root / "draft.txt"))
    assert show(repo, "draft.txt") == "mine\n"


@pytest.mark.parametrize(("flag", "tag"), [("--skip-worktree", "S"), ("--assume-unchanged", "h")])
def test_a_flagged_file_stays_flagged_and_its_local_lines_hidden(repo, ledger, ada, flag, tag):
    repo.git("update-index", flag, "app.py")
    repo.write("app.py", APP + "local = True\n")
    ada.script("true")
    ada.edit("app.py", "line 3\n", "ada's\n")
    ledger.commit("Ada's", agent="ada")
    assert (show(repo), repo.git("status", "--porcelain")) == (ADAS, "")
    assert repo.git("ls-files", "-v", "app.py") == f"{tag} app.py\n"
