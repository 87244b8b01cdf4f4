"""What is recorded around a tool call, and whose change it is."""

import os
import shutil
import time

import pytest

from ensemble import Ledger
from ensemble.work.contents import FILE_BYTES_MAX
from tests.hooks.support import configure
from tests.support import Project
from tests.systems import needs_posix

from .support import APP, Agent, find_last, list_kept, list_lost, list_owned, run_shell, summarise


def test_a_call_is_one_change_with_its_handoff_and_both_contents(repo, ledger, ada):
    handoff = ledger.send("ada", "Fix it", agent="pi")["messageId"]
    ledger.ack(handoff, agent="ada")
    ada.script("echo new > new.txt; rm lib/util.py; echo more >> app.py")
    [change] = ledger.changes()
    assert (change["agents"], change["about"], change["branch"]) == (["ada"], handoff, "main")
    assert summarise(ledger) == [("ada", "M app.py", "D lib/util.py", "A new.txt")]
    kept = {b"new\n", APP.encode(), APP.encode() + b"more\n", b"def util():\n    return 1\n"}
    assert sorted(list_kept(repo)) == sorted(kept)


def test_a_call_that_sends_the_result_still_belongs_to_the_handoff(ledger, ada):
    handoff = ledger.send("ada", "Fix it", agent="pi")["messageId"]
    ledger.ack(handoff, agent="ada")
    call = ada.begin("Bash", command="./finish.sh")
    run_shell(ada.project, "echo x >> app.py")
    ledger.send("pi", "Done", agent="ada", type="result", reply_to=handoff)
    ada.end(call)
    ada.script("echo later > later.txt")
    assert summarise(ledger, handoff) == [("ada", "M app.py")]


def test_calls_that_change_nothing_leave_nothing(repo, ledger, ada):
    ada.edit("app.py", "line 1\n", "one\n")
    ada.script("touch app.py lib/util.py; git add -A; git stash -q; git stash pop -q")
    ada.end(ada.begin("Edit", file_path=str(repo.root / "lib/util.py")), "PostToolUseFailure")
    assert summarise(ledger) == [("ada", "M app.py")]


def test_git_is_left_exactly_as_it_was(repo, ada):
    def read_git():
        files = (path for path in (repo.root / ".git").rglob("*") if path.is_file())
        files = (path for path in files if "ensemble-spare" not in path.parts)
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}

    (repo.root / ".git/index.lock").touch()
    os.utime(repo.root / "lib/util.py", (1, 1))
    before = read_git()
    ada.script("echo x >> app.py")
    ada.edit("lib/util.py", "1", "2")
    assert read_git() == before
    assert len(repo.open().changes()) == 2


def test_ignored_files_are_never_copied(repo, ledger, ada):
    ada.edit("debug.log", "", "secret one")
    ada.edit("build/out/a.txt", "", "secret two")
    ada.shell("echo secret three > build/b.txt")
    ada.script("echo public > .env")
    ada.script("echo .env >> .gitignore; echo secret four >> .env")
    assert not [data for data in list_kept(repo) if b"secret" in data]
    assert summarise(ledger) == [("ada", "A .env"), ("ada", "M .gitignore")]


def test_a_file_that_is_no_longer_ignored_is_not_new(repo, ledger, ada):
    repo.write("old.log", "there all along")
    time.sleep(0.05)
    ada.script("echo build/ > .gitignore")
    assert summarise(ledger) == [("ada", "M .gitignore")]


def test_a_large_file_is_listed_without_its_content(repo, ledger, ada):
    ada.script(f"head -c {FILE_BYTES_MAX} /dev/zero > fits; head -c 1 /dev/zero | cat - fits > big")
    assert summarise(ledger) == [("ada", "A big", "A fits")]
    assert [len(data) for data in list_kept(repo)] == [FILE_BYTES_MAX]
    assert "Cannot show big: no copy was kept" in ledger.changes(diff=True)[0]["diff"]


def test_track_off_ends_it(repo, ledger):
    configure(repo, "track: off")
    agent = Agent(repo, "ada")
    agent.script("echo x >> app.py")
    agent.edit("lib/util.py", "1", "2")
    agent.stop()
    assert ledger.changes() == []
    assert not (repo.folder / "work").exists()


def test_what_changed_between_calls_is_no_agents_and_is_kept(repo, ledger, ada):
    repo.write("draft.txt", "from before any call\n")
    ada.script("true")
    repo.write("app.py", "the person's\n")
    assert "the user's uncommitted lines" in ada.script("git checkout app.py; rm draft.txt")
    assert summarise(ledger) == [("", "M app.py"), ("ada", "M app.py", "D draft.txt")]
    ledger.undo(find_last(ledger))
    assert (repo.root / "app.py").read_text() == "the person's\n"
    assert (repo.root / "draft.txt").read_text() == "from before any call\n"
    assert list_owned(ledger) == []


def test_a_long_command_is_not_the_author_of_anothers_edit(ledger, ada, bob):
    tests = ada.begin("Bash", command="make test")
    bob.edit("app.py", "line 1\n", "one\n")
    bob.shell("echo x >> lib/util.py")
    assert ada.end(tests) == ""
    assert summarise(ledger) == [("bob", "M app.py"), ("bob", "M lib/util.py")]


def test_a_long_call_is_one_change_however_many_looks_fall_within_it(repo, ledger, ada, bob):
    ledger.claim("gen", agent="ada")
    long = ada.begin("Bash", command="make generate")
    for name in "abc":
        repo.write(f"gen/{name}", name)
        bob.script("true")
    ada.end(long)
    assert summarise(ledger) == [("ada", "A gen/a", "A gen/b", "A gen/c")]


def test_an_edit_of_what_a_running_call_wrote_comes_after_it(repo, ledger, ada, bob):
    long = ada.begin("Bash", command="make generate")
    repo.write("gen.txt", "generated\n")
    assert bob.edit("gen.txt", "\n", "\nedited\n") == ""
    ada.end(long)
    assert summarise(ledger) == [("ada", "A gen.txt"), ("bob", "M gen.txt")]


@pytest.mark.parametrize("ending", ["Stop", "UserPromptSubmit", "SessionEnd"])
def test_an_interrupted_call_is_recorded_when_its_turn_ends(repo, ledger, ada, bob, ending):
    ada.begin("Bash", command="./slow.sh")
    repo.write("half.txt", "half\n")
    ada.fire(ending)
    bob.script("echo x >> app.py")
    assert summarise(ledger) == [("ada", "A half.txt"), ("bob", "M app.py")]


def test_a_call_that_was_never_ended_does_not_blur_later_changes(repo, ledger, ada, bob):
    ada.begin("Bash", command="./refused.sh")
    ada.clock = bob.clock = lambda: time.time() + 30
    ada.edit("lib/util.py", "1", "2")
    bob.script("echo x >> app.py")
    assert summarise(ledger) == [("ada", "M lib/util.py"), ("bob", "M app.py")]


@pytest.mark.parametrize("is_gone", [False, True])
def test_what_changes_long_after_an_interrupt_is_only_perhaps_its_doing(
    repo, ledger, ada, bob, is_gone
):
    ada.edit("app.py", "line 1\n", "one\n")
    bob.begin("Bash", command="./slow.sh")
    repo.write("app.py", "the person's\n")
    ada.clock = bob.clock = lambda: time.time() + (4000 if is_gone else 900)
    heard = ada.script("true") if is_gone else bob.fire("UserPromptSubmit")
    assert ledger.changes()[-1]["unsure"]
    assert "perhaps" in heard and list_lost(ledger) == [("bob", "ada", "app.py")]


def test_a_call_whose_start_was_missed_is_a_suspect(repo, ledger, ada, bob):
    ada.edit("app.py", "line 1\n", "one\n")
    ada.script("true")
    repo.write("app.py", "whose?\n")
    heard = bob.fire("PostToolUse", tool_name="Bash", tool_input={"command": "make"})
    assert ledger.changes()[-1]["unsure"]
    assert "perhaps your call" in heard and "perhaps bob" in ada.listen()


@pytest.fixture
def branch(repo):
    """The branch `other`, with many files and a different last line in app.py."""
    run_shell(
        repo,
        "git switch -qc other; for n in $(seq 30); do echo $n > f$n; done; echo theirs >> app.py;"
        "git add -A; git commit -qm many; git switch -q main",
    )


@pytest.mark.parametrize(
    ("command", "how"),
    [
        ("git switch -q other", "switch"),
        ("git pull -q . other", "pull"),
        ("git reset -q --keep other", "reset"),
        ("git rebase -q --autostash other", "rebase"),
    ],
)
def test_a_move_of_the_branch_is_not_a_list_of_edits(branch, ledger, ada, bob, command, how):
    ada.edit("lib/util.py", "1", "2")
    assert bob.script(command) == ""
    move = ledger.changes()[-1]
    assert (move["agents"], move["files"], move["move"]["how"]) == (["bob"], [], how)
    assert "bob moved this checkout" in ada.listen()
    assert (ada.listen(), list_owned(ledger)) == ("", [("lib/util.py", "ada")])


def test_a_merge_that_stops_half_way_is_one_move(branch, ledger, ada):
    ada.script("echo ours >> app.py; git commit -qam ours")
    ada.script("git merge other")
    ada.edit("app.py", "=======\n", "")
    assert list_owned(ledger) == [("app.py", "ada")]
    ada.script("git merge --abort")
    assert summarise(ledger)[1:] == [("ada",), ("ada", "M app.py"), ("ada", "M app.py")]
    assert ledger.changes()[1]["move"]["how"] == "merge"


def test_an_edit_and_its_commit_in_one_call_are_both_listed(repo, ledger, ada):
    ada.script("git switch -qc fix; echo x >> app.py; git commit -qam 'Fix: it'")
    [change] = ledger.changes()
    head = repo.git("rev-parse", "--short=12", "HEAD").strip()
    assert change["commits"] == [{"id": head, "subject": "Fix: it"}]
    assert (summarise(ledger), change["branch"]) == ([("ada", "M app.py")], "fix")
    assert list_owned(ledger) == []


def test_a_soft_reset_changes_no_file(ledger, ada):
    ada.script("echo x >> app.py; git commit -qam one")
    ada.script("git reset -q --soft HEAD~")
    assert summarise(ledger)[1:] == [("ada",)]


@pytest.mark.parametrize("setup", ["git init -q", "git init -q --object-format=sha256"])
def test_a_repository_from_before_its_first_commit(repo, ledger, setup):
    shutil.rmtree(repo.root / ".git")
    run_shell(repo, setup)
    agent = Agent(repo, "ada")
    agent.edit("new.txt", "", "new\n")
    agent.script("git add -A; git commit -qm first")
    agent.script("echo x > app.py")
    ledger.undo(find_last(ledger))
    assert summarise(ledger)[:3] == [("ada", "A new.txt"), ("ada",), ("ada", "M app.py")]
    assert (repo.root / "app.py").read_text() == APP


def test_outside_git_the_paths_that_a_call_names_are_covered(repo, ledger):
    shutil.rmtree(repo.root / ".git")
    ada, bob = Agent(repo, "ada"), Agent(repo, "bob")
    ada.edit("lib/new.py", "", "new\n")
    assert "removed ada's uncommitted lines from lib/new.py" in bob.shell("rm -r lib")
    ledger.undo(find_last(ledger), agent="bob")
    assert sorted(os.listdir(repo.root / "lib")) == ["new.py", "util.py"]


def test_a_command_is_followed_into_another_worktree(repo, ledger, ada):
    other = repo.add_worktree("../other", "side")
    ada.shell(f"cd {other} && sh -c 'echo x | dd status=none of=$0' app.py")
    [change] = ledger.changes()
    assert (change["checkout"], change["branch"]) == ("other", "side")
    ledger.undo(change["changeId"])
    assert (other / "app.py").read_text() == APP


def test_a_repository_within_the_project_has_its_own_ignored_files(repo, ledger, ada):
    run_shell(
        repo, "git init -q inner; cd inner; echo key > .gitignore; git add -A; git commit -m i"
    )
    ada.edit("inner/key", "", "secret")
    ada.edit("inner/code.py", "", "code")
    ada.script("true")
    assert summarise(ledger) == [("ada", "A inner/code.py")]
    assert b"secret" not in list_kept(repo)


def test_a_project_that_is_one_folder_of_a_repository(repo):
    shutil.rmtree(repo.folder)
    inner = Project(repo.root / "lib", repo.environ["HOME"])
    ledger = Ledger.init(inner.root, agent="pi", environ=inner.environ)
    Agent(inner, "ada").script("echo x >> util.py; echo x >> ../app.py")
    assert summarise(ledger) == [("ada", "M util.py")]


@needs_posix("a script as a program")
def test_a_scan_that_is_too_slow_is_admitted_and_covers_what_matters(
    repo, ledger, ada, bob, tmp_path, monkeypatch, failing
):
    ada.edit("app.py", "line 1\n", "one\n")
    ledger.claim("lib", agent="ada")
    slow = tmp_path / "bin/git"
    slow.parent.mkdir()
    slow.write_text(
        '#!/bin/sh\ncase "$*" in *--ignored*) ;; *status*) exec sleep 60;; esac\n'
        f'exec {shutil.which("git")} "$@"\n'
    )
    slow.chmod(0o755)
    monkeypatch.setenv("PATH", f"{slow.parent}:{os.environ['PATH']}")
    monkeypatch.setattr("ensemble.work.looking._SCAN_END_SECONDS", -59.9)
    monkeypatch.setattr("ensemble.work.visiting.LOOK_EXTRA_SECONDS", 0)
    heard = bob.script("echo x > app.py; echo x >> lib/util.py; echo x > unseen.txt")
    assert "could not look at every file" in heard
    assert "removed ada's uncommitted lines from app.py" in heard
    assert summarise(ledger)[1:] == [("bob", "M app.py", "M lib/util.py")]
    assert ledger.changes()[-1]["partial"]
    assert bob.script("true") == ""


def test_a_flood_of_untracked_files_leaves_the_rest_covered(ledger, ada, monkeypatch, failing):
    monkeypatch.setattr("ensemble.work.comparing.UNTRACKED_MAX", 3)
    assert "could not look at every file" in ada.script("touch a b c d e; echo x >> lib/util.py")
    ada.edit("mine.txt", "", "work")
    assert summarise(ledger) == [("ada", "A a", "A b", "M lib/util.py"), ("ada", "A mine.txt")]


def test_a_look_that_runs_out_of_time_keeps_known_work_and_leaves_the_rest_for_later(
    ledger, ada, bob, monkeypatch, failing
):
    ada.edit("app.py", "line 1\n", "one\n")
    with monkeypatch.context() as patch:
        patch.setattr("ensemble.work.looking._READ_END_SECONDS", -100)
        assert "removed ada's" in bob.script("echo x > app.py; echo x >> lib/util.py")
    ada.script("true")
    assert summarise(ledger)[1:] == [("bob", "M app.py"), ("", "M lib/util.py")]


@pytest.mark.parametrize("damage", [b"", b"[", b"[1, 2]", b'[{"a": 1}, []]', b"\xff\xfe"])
def test_a_damaged_picture_is_started_afresh(repo, ledger, ada, damage):
    ada.edit("app.py", "line 1\n", "one\n")
    for path in repo.folder.glob("work/trees/*.json"):
        path.write_bytes(damage)
    ada.script("echo x >> app.py")
    assert summarise(ledger) == [("ada", "M app.py")] * 2


def test_contents_are_pruned_by_age_but_not_while_they_are_the_files_own(repo, ledger, ada):
    ada.edit("notes.txt", "", "first")
    ada.edit("notes.txt", "first", "second")
    ada.script("git add -A; git commit -qm notes; printf third > other.txt")
    for path in (*repo.folder.glob("work/contents/*/*"), repo.folder / "work/pruned"):
        os.utime(path, (time.time() - 15 * 86_400,) * 2)
    ada.stop()
    assert list_kept(repo) == [b"third"]


def test_contents_are_pruned_by_size_the_oldest_first(repo, ada):
    configure(repo, "track_size: 2500")
    for letter in "abcd":
        ada.script(f"head -c 1000 /dev/zero | tr '\\0' {letter} > notes.txt; sleep 0.01")
    assert sorted(data[:1] for data in list_kept(repo)) == [b"c", b"d"]
