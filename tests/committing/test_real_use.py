"""`ensemble commit` and `ensemble diff` on real text, and in checkouts of every shape."""

import shutil
import sys

import pytest

from tests.systems import needs_posix
from tests.work.support import APP, Agent, run_shell

from .test_commit import ADAS, BOBS, BOTH, add_hook, refuse, show

pytestmark = needs_posix("a POSIX shell")


def write(agent, name, data):
    call = agent.begin("Edit", file_path=str(agent.cwd / name))
    (agent.cwd / name).write_bytes(data)
    agent.end(call)


def share(ada, bob, name="app.py"):
    ada.edit(name, "line 3\n", "ada's\n")
    bob.edit(name, "line 4\n", "bob's\n")


def read_committed(repo, name="t"):
    repo.git("checkout-index", "-f", f"--prefix={repo.root.parent}/out/", "--", name)
    return (repo.root.parent / "out" / name).read_bytes()


@pytest.mark.parametrize(
    ("base", "adas", "both", "bobs"),
    [
        (b"a\r\nb\r\n", b"A\r\nb\r\n", b"A\r\nB\r\n", b"a\r\nB\r\n"),
        (b"a\nb\r\nc\n", b"A\nb\r\nc\n", b"A\nB\r\nc\n", b"a\nB\r\nc\n"),
        (b"\xe9\nb\n", b"\xc9\nb\n", b"\xc9\n\xff\n", b"\xe9\n\xff\n"),
        (b"a\nb", b"A\nb", b"A\nB", b"a\nB"),
        (b"a\nb", b"a\nB", b"a\nB\nc", b"a\nb\nc"),
        (b"a\nb", b"a\nb\nc", b"a\nb\nc\nd", b"a\nb\nd"),
        (b"a\r\nb", b"a\r\nb\r\nc", b"a\r\nb\r\nc\r\nd", b"a\r\nb\r\nd"),
        (b"a\nb", b"a\nb\nc\n", b"a\nb\nc\nd\n", b"a\nb\nd\n"),
        (b"\xef\xbb\xbfa\n", b"\xef\xbb\xbfA\n", b"\xef\xbb\xbfA\nb\n", b"\xef\xbb\xbfa\nb\n"),
        (b"", b"a\n", b"a\nb\n", b"b\n"),
    ],
)
def test_text_keeps_its_bytes(repo, ledger, ada, bob, base, adas, both, bobs):
    (repo.root / "t").write_bytes(base)
    repo.commit_all()
    write(ada, "t", adas)
    write(bob, "t", both)
    assert ada.listen() == ""
    ledger.commit("x", agent="bob")
    assert read_committed(repo) == bobs
    ledger.commit("x", agent="ada")
    assert (read_committed(repo), repo.git("status", "--porcelain")) == (both, "")


@pytest.mark.parametrize("attributes", ["", "t working-tree-encoding=UTF-16LE-BOM\n"])
def test_utf_16_is_committed_in_the_order_of_writing(repo, ledger, attributes):
    base, adas, both = (f"\ufeff{one}".encode("utf-16-le") for one in (APP, ADAS, BOTH))
    repo.write(".gitattributes", attributes)
    (repo.root / "t").write_bytes(base)
    repo.commit_all()
    write(Agent(repo, "ada"), "t", adas)
    write(Agent(repo, "bob"), "t", both)
    refuse(ledger, "out_of_order", "x", agent="bob")
    for name, data in (("ada", adas), ("bob", both)):
        ledger.commit("x", agent=name)
        assert read_committed(repo) == data


@pytest.mark.parametrize(
    "name", ["naïve 文.py", "-rf", "a[1]*.py", ":(top)x", 'q"\\t', "new\nline"]
)
def test_any_name_can_be_committed(repo, ledger, name):
    repo.write(name, APP)
    repo.commit_all()
    share(Agent(repo, "ada"), Agent(repo, "bob"), name)
    repo.run("commit", "-m", "x", "--agent", "bob", "--", name)
    assert read_committed(repo, name).decode() == BOBS


@pytest.mark.parametrize(
    "setup",
    [
        "git switch -q --detach",
        "git sparse-checkout set --sparse-index other",
        "git update-index --split-index",
        "echo x > other.txt; git add -N other.txt",
    ],
)
def test_any_state_of_the_checkout(repo, ledger, setup):
    run_shell(repo, setup)
    add_hook(repo, "commit-msg", 'echo "\nChecked: yes" >> "$1"')
    before = repo.git("status", "--porcelain")
    share(Agent(repo, "ada"), Agent(repo, "bob"))
    ledger.commit("x", agent="bob", check="grep -q bob app.py")
    assert (show(repo), repo.git("show", "--format=", "--name-only")) == (BOBS, "app.py\n")
    assert "Checked" in repo.git("log", "-1")
    ledger.commit("x", agent="ada")
    assert repo.git("status", "--porcelain") == before


def test_in_a_worktree(repo):
    add_hook(repo, "pre-commit", "git branch --show-current")
    folder = repo.add_worktree("../side", "side")
    share(Agent(repo, "ada", folder), Agent(repo, "bob", folder))
    done = repo.run("commit", "-m", "x", "--agent", "bob", "../app.py", cwd=folder / "lib")
    assert (show(repo, commit="side"), show(repo), done.stderr) == (BOBS, APP, "side\n")


def test_in_a_project_that_is_a_subfolder(repo):
    repo.write("lib/app.py", APP)
    repo.commit_all()
    repo.root = repo.root / "lib"
    shutil.move(repo.folder, repo.root)
    share(Agent(repo, "ada"), Agent(repo, "bob"))
    repo.run("commit", "-m", "x", "--agent", "bob", "--check", "test -f util.py")
    assert show(repo, "lib/app.py") == BOBS


def test_a_move_of_anothers_lines_waits_with_both_its_names(repo, ledger, ada, bob):
    ada.edit("app.py", "line 3\n", "ada's\n")
    bob.shell("git mv app.py main.py")
    bob.edit("main.py", "line 4\n", "bob's\n")
    bob.edit("other.py", "", "x\n")
    refusal = refuse(ledger, "out_of_order", "x", agent="bob")
    assert "  app.py: on uncommitted work of ada" in refusal and refusal.endswith("-- other.py")
    refuse(ledger, "out_of_order", "x", "main.py", agent="bob")
    ledger.commit("x", agent="ada")
    assert show(repo) == ADAS
    ledger.commit("x", agent="bob")
    assert (show(repo, "main.py"), repo.git("status", "--porcelain")) == (BOTH, "")


def test_two_who_wait_for_each_other_across_files_are_shown_the_way(repo, ledger, ada, bob):
    ada.edit("a.py", "", "a\n")
    bob.edit("b.py", "", "b\n")
    ada.edit("b.py", "b\n", "b\nc\n")
    bob.edit("a.py", "a\n", "a\nd\n")
    refusal = refuse(ledger, "out_of_order", "x", agent="bob")
    assert refusal.endswith("then ask it to commit: ensemble commit -m '...' -- b.py")
    ledger.commit("x", "b.py", agent="bob")
    ledger.commit("x", agent="ada")
    ledger.commit("x", agent="bob")
    assert repo.git("status", "--porcelain") == ""


def test_a_real_formatter_leaves_each_its_lines(repo, ledger, ada, bob):
    repo.write("m.py", "def f(a):\n    return a\n")
    repo.commit_all()
    ada.edit("m.py", "def f", "def g(b): return {'k':b,}\ndef f")
    bob.edit("m.py", "    return a", "    if a==1: return 'one'\n    return a")
    assert bob.shell(f"{sys.executable} -m ruff format --no-cache m.py") + ada.listen() == ""
    ledger.commit("x", agent="bob")
    assert show(repo, "m.py") == 'def f(a):\n    if a == 1:\n        return "one"\n    return a\n'
    ledger.commit("x", agent="ada")
    assert repo.git("status", "--porcelain") == ""


def test_a_file_with_an_open_conflict_is_not_committed(repo, ledger, ada, bob):
    ada.edit("app.py", "line 3\n", "ada's\n")
    ada.shell("git stash -q; sed -i.log 's/line 3/3/' app.py; git commit -qam 3; git stash pop")
    assert "conflict in app.py" in refuse(ledger, "mid_operation", "x", agent="ada")
    bob.edit("other.py", "", "x\n")
    ledger.commit("x", agent="bob")
    assert repo.git("status", "--porcelain") == "UU app.py\n"
    ada.edit("app.py", (repo.root / "app.py").read_text(), ADAS)
    ada.shell("git add app.py")
    ledger.commit("x", agent="ada")
    assert (show(repo), repo.git("status", "--porcelain")) == (ADAS, "")


def test_a_misspelt_path_or_a_hints_dots_commit_nothing(repo, ledger, ada, bob):
    share(ada, bob)
    bob.shell("rm -r lib")
    assert "'ap.py'" in refuse(ledger, "bad_path", "x", "lib", "ap.py", agent="bob")
    refuse(ledger, "missing_argument", "...", agent="bob")
    assert len(ledger.commit("x", "lib", "app.py", agent="bob")["files"]) == 2


def test_a_dry_run_runs_the_check(repo, ledger, ada, bob):
    share(ada, bob)
    refuse(ledger, "check_failed", "", agent="bob", check="grep ada app.py", dry_run=True)
    report = ledger.commit("", agent="bob", check="grep bob app.py", dry_run=True)
    assert "+bob's" in report["diff"] and show(repo) == APP
