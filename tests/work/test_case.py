"""A disk that ignores case, as on macOS and Windows. `make test-windows` mounts one on Linux."""

import os

import pytest

from ensemble import EnsembleError

from .support import APP, Agent, find_last, list_lost, list_owned, run_shell, summarise

UTIL = "def util():\n    return 1\n"


@pytest.fixture(autouse=True)
def ignores_case(repo):
    if not (repo.root / "APP.PY").exists():
        pytest.skip("needs a disk that ignores case")
    assert repo.git("config", "core.ignorecase") == "true\n"


def test_a_claim_holds_against_every_spelling(repo, ledger):
    ledger.claim("LIB/Util.py", "New/File.py", agent="ada")
    assert "lib/util.py" in repo.run("claims").stdout
    for path in ("lib/util.py", "Lib", "lib/*.PY", "new/file.PY", f"{repo.root}/LIB".upper()):
        with pytest.raises(EnsembleError, match="claimed by ada"):
            ledger.claim(path, agent="bob")
    ledger.release("lib/UTIL.py", "NEW/FILE.PY", agent="ada")
    assert ledger.claims() == {}


def test_edits_under_two_spellings_are_of_one_file(repo, ledger, ada, bob):
    ada.edit("LIB/Util.py", "return 1", "return 2")
    assert "lib/util.py" in bob.edit("Lib/UTIL.PY", "return 2", "pass")
    assert "bob rewrote or removed" in ada.listen()
    ada.shell("make")
    changes = [("ada", "M lib/util.py"), ("bob", "M lib/util.py")]
    assert summarise(ledger) == summarise(ledger, "LIB/UTIL.py") == changes
    for change in reversed(ledger.changes()):
        ledger.undo(change["changeId"], agent=change["agents"][0])
    assert (repo.root / "lib/util.py").read_text() == UTIL
    assert os.listdir(repo.root / "lib") == ["util.py"]


def test_a_session_in_another_spelling_of_the_project_is_in_the_project(repo, ledger, ada):
    bob = Agent(repo, "bob", repo.root.with_name(repo.root.name.upper()) / "LIB")
    ada.edit("lib/util.py", "return 1", "return 2")
    bob.shell("rm UTIL.py")
    assert summarise(ledger)[1:] == [("bob", "D lib/util.py")]
    assert list_lost(ledger) == [("bob", "ada", "lib/util.py")]
    ledger.undo(find_last(ledger), agent="ada")
    assert "return 2" in (repo.root / "lib/util.py").read_text()


@pytest.mark.parametrize(
    "command",
    [
        "git mv app.py App.py",
        "mv app.py x; mv x App.py",
        "git mv app.py App.py; git commit -qm case",
    ],
)
def test_a_rename_that_changes_only_case_adds_and_deletes_nothing(repo, ledger, ada, command):
    ada.script(command)
    assert "App.py" in os.listdir(repo.root)
    assert [change["files"] for change in ledger.changes() if change["files"]] == []
    ada.shell("echo more >> app.py")
    assert summarise(ledger)[-1] == ("ada", "M App.py")
    ledger.undo(find_last(ledger))
    assert (repo.root / "App.py").read_text() == APP


def test_work_is_followed_where_git_and_the_disk_spell_a_file_differently(repo, ledger, ada, bob):
    run_shell(repo, "mv lib x; mv x Lib")
    ada.edit("lib/util.py", "return 1", "return 2")
    ada.shell("make")
    assert list_owned(ledger) == [("Lib/util.py", "ada")]
    bob.script("mv Lib x; mv x LIB")
    bob.script("git checkout -q .")
    assert [change[0] for change in summarise(ledger)] == ["ada", "bob"]
    assert list_lost(ledger) == [("bob", "ada", "Lib/util.py")]


def test_a_command_that_changes_a_claimed_file_is_told_whatever_the_spelling(ledger, ada):
    ledger.claim("NOTES.md", agent="bob")
    ada.script("echo x > notes.MD")
    [hit] = ledger.changes()[-1]["hits"]
    assert (hit["agent"], hit["kind"]) == ("bob", "claimed")
