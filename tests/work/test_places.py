"""Work is followed wherever it is, whatever `git status` says of it."""

import errno
import hashlib

import pytest

from ensemble.sessions import failures
from ensemble.store import disk
from ensemble.work import comparing
from ensemble.work.rules.crowds import find_crowds
from tests.systems import needs_posix

from .support import APP, find_last, list_kept, list_lost, list_owned, run_shell, summarise


@pytest.mark.parametrize("flag", ["--skip-worktree", "--assume-unchanged"])
def test_a_flagged_file_is_watched(repo, ledger, ada, bob, flag):
    repo.git("update-index", flag, "app.py", "lib/util.py")
    ada.edit("app.py", "line 1\n", "one\n")
    run_shell(repo, "echo mine >> lib/util.py; git add .gitignore")
    ada.edit("app.py", "line 2\n", "two\n")
    bob.script("echo generated | tee app.py > lib/util.py")
    assert ("bob", "ada", "app.py") in list_lost(ledger)
    ledger.undo(find_last(ledger))
    assert (repo.root / "app.py").read_text().startswith("one\ntwo\n")
    assert (repo.root / "lib/util.py").read_text().endswith("mine\n")


@pytest.fixture
def submodule(repo):
    run_shell(
        repo,
        "git clone -q . ../origin; git -c protocol.file.allow=always submodule add ../origin sub;"
        "git commit -qm sub",
    )


@pytest.mark.parametrize("command", ["git submodule update --force", "rm -rf sub"])
def test_work_in_a_submodule_is_watched_from_outside(repo, submodule, ledger, ada, bob, command):
    ada.edit("sub/app.py", "line 1\n", "one\n")
    bob.script(command)
    assert list_lost(ledger) == [("bob", "ada", "sub/app.py")]
    ledger.undo(find_last(ledger), agent="ada")
    assert (repo.root / "sub/app.py").read_text().startswith("one\n")


@pytest.mark.parametrize("folder", ["sub", "inner"])
def test_a_script_is_followed_into_a_repository_within(repo, submodule, ledger, ada, folder):
    run_shell(repo, "git clone -q ../origin inner")
    ada.script(f"echo x >> {folder}/app.py")
    assert summarise(ledger) == [("ada", f"M {folder}/app.py")]


def test_a_crowd_is_the_folder_that_holds_it():
    modules = [f"web/modules/{name}/lib/{file}" for name in "abcd" for file in "xy"]
    assert find_crowds([*modules, "web/new.js", "a", "b", "c", "d"], 3) == {"web/modules"}


@pytest.mark.parametrize("how", ["shell", "script"])
def test_a_crowd_leaves_room_for_other_files(repo, ledger, ada, bob, monkeypatch, failing, how):
    monkeypatch.setattr(comparing, "UNTRACKED_MAX", 10)
    monkeypatch.setattr(comparing, "CROWD_FILES_MIN", 3)
    run_shell(repo, "mkdir modules; cd modules; touch $(seq 20)")
    path = "modules/new.py" if how == "shell" else "new.py"
    getattr(ada, how)(f"echo x > {path}")
    bob.script(f"rm {path}")
    assert summarise(ledger) == [("ada", f"A {path}"), ("bob", f"D {path}")]


def test_a_file_with_no_room_for_its_copy_stops_no_other(
    repo, ledger, ada, bob, monkeypatch, failing
):
    def replace_file(path, data, write=disk.replace_file, **options):
        if isinstance(data, bytes) and len(data) > 50_000:
            raise OSError(errno.ENOSPC, "No space left on device")
        write(path, data, **options)

    repo.write("a-large.bin", "x" * 100_000)
    with monkeypatch.context() as patch:
        patch.setattr(disk, "replace_file", replace_file)
        assert "could not copy" in ada.script("echo small > small.txt")
        bob.script("rm small.txt")
    assert list_lost(ledger) == [("bob", "ada", "small.txt")]
    assert {one.agent for one in failures.list_risks(str(repo.folder))} == {"ada", "bob"}
    ada.script("true")
    assert {b"small\n", b"x" * 100_000} <= set(list_kept(repo))
    assert summarise(ledger) == [("ada", "A small.txt"), ("bob", "D small.txt")]


def test_a_commit_that_git_did_not_log_as_one_is_a_commit(repo, ledger, ada, bob):
    ada.edit("app.py", "line 1\n", "one\n")
    bob.script(
        "git add -A; git update-ref --no-deref -m export HEAD "
        "$(git commit-tree -p HEAD -m taken $(git write-tree))"
    )
    change = ledger.changes()[-1]
    assert [one["subject"] for one in change["commits"]] == ["taken"] and "move" not in change
    assert [(hit["agent"], hit["kind"]) for hit in change["hits"]] == [("ada", "committed")]
    assert list_owned(ledger) == []


@pytest.mark.parametrize("command", ["git commit -qam one", "git commit -qam 1 --amend"])
def test_a_commit_is_one_where_the_log_is_no_file(repo, ledger, ada, command):
    # An empty folder stands in for reftable, which git has only since 2.45.
    (repo.root / ".git/reftable").mkdir()
    ada.edit("app.py", "line 1\n", "one\n")
    ada.script(f"{command}; git switch -qc side; git commit -q --allow-empty -m two")
    change = ledger.changes()[-1]
    assert (len(change["commits"]), change["move"]["how"]) == (2, "switch")


@needs_posix("a script as a filter")
def test_a_filter_that_fails_costs_no_other_file_its_copy(repo, ledger, ada):
    run_shell(
        repo,
        "echo 'app.py filter=far' > .git/info/attributes; git config filter.far.required true;"
        "git config filter.far.clean cat; git config filter.far.smudge false",
    )
    ada.script("rm app.py lib/util.py")
    assert list_kept(repo) == [b"def util():\n    return 1\n"]


@needs_posix("a script as a filter")
def test_a_large_file_store_is_read_and_never_asked_to_download(repo, ledger, ada):
    name = hashlib.sha256(APP.encode()).hexdigest()
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{name}\nsize {len(APP)}\n"
    repo.write(f".git/lfs/objects/{name[:2]}/{name[2:4]}/{name}", APP)
    repo.write(".git/pointer", pointer)
    repo.write(".git/info/attributes", "app.py filter=lfs\n")
    repo.git("config", "filter.lfs.clean", "cat > /dev/null; cat .git/pointer")
    repo.git("config", "filter.lfs.smudge", 'test "$GIT_LFS_SKIP_SMUDGE" || touch .git/asked; cat')
    run_shell(repo, "git add --renormalize app.py; git commit -qm large")
    ada.script("rm app.py")
    assert list_kept(repo) == [APP.encode()]
    assert not (repo.root / ".git/asked").exists()


def test_a_repository_that_git_cannot_read_is_a_risk_until_it_can(repo, ada, failing):
    index = (repo.root / ".git/index").read_bytes()
    (repo.root / ".git/index").write_bytes(b"damaged" * 10)
    assert "may go unrecorded" in ada.script("echo x >> app.py")
    assert [one.step for one in failures.list_risks(str(repo.folder))] == [failures.RECORD]
    (repo.root / ".git/index").write_bytes(index)
    assert (ada.script("true"), failures.list_risks(str(repo.folder))) == ("", [])
