"""An edit holds its file for a moment, and is recorded however busy the checkout is."""

import threading
from contextlib import contextmanager

import pytest

from ensemble.store.lock import Lock
from ensemble.work import holds, visiting

from .support import APP, find_last, list_kept, summarise


@contextmanager
def crowd_out(repo):
    """Hold the checkout, as another session's hook would."""
    [lock] = repo.root.glob(".pi-ensemble/work/trees/*.lock")
    with Lock(str(lock), 0):
        yield


def test_a_second_edit_waits_for_the_first(repo, ledger, ada, bob, monkeypatch):
    monkeypatch.setattr(holds, "HOLD_SECONDS", 60)
    monkeypatch.setattr(holds, "WAIT_SECONDS_MAX", 60)
    first = ada.begin("Edit", file_path=str(repo.root / "app.py"))
    second = threading.Thread(target=bob.edit, args=("app.py", "line 9\n", "nine\n"))
    second.start()
    second.join(0.5)
    assert (repo.root / "app.py").read_text() == APP
    repo.write("app.py", APP.replace("line 1\n", "one\n"))
    ada.end(first)
    second.join()
    assert (repo.root / "app.py").read_text().count("line") == 18
    assert summarise(ledger) == [("ada", "M app.py"), ("bob", "M app.py")]
    assert not list(repo.folder.glob("work/holds/*"))


def test_a_refused_edit_neither_stops_the_next_nor_gets_its_credit(repo, ledger, ada, bob):
    ada.begin("Edit", file_path=str(repo.root / "app.py"))
    bob.edit("app.py", "line 9\n", "nine\n")
    ada.stop()
    assert summarise(ledger) == [("bob", "M app.py")]


@pytest.mark.parametrize("path", ["app.py", "lib/util.py"], ids=["known", "not yet known"])
def test_edits_that_get_no_look_are_each_recorded_by_the_next(repo, ledger, ada, bob, path):
    ada.edit("app.py", "line 1\n", "one\n")
    before = (repo.root / path).read_text()
    with crowd_out(repo):
        assert ada.edit(path, "", "ada\n") == ""
        repo.write(path, f"ada\n{before}person\n")
        assert bob.edit(path, "ada\n", "ada\nbob\n") + ada.edit("new.py", "", "new\n") == ""
        assert ada.edit("debug.log", "", "secret") == ""
    assert len(ledger.changes()) == 1
    bob.stop()
    expected = [("ada", f"M {path}"), ("", f"M {path}"), ("bob", f"M {path}"), ("ada", "A new.py")]
    assert summarise(ledger)[1:] == expected
    assert f"ada\n{before}".encode() in list_kept(repo)
    assert b"secret" not in list_kept(repo)
    assert not [*repo.folder.glob("work/sightings/*"), *repo.folder.glob("work/calls/*")]


def test_an_edit_that_is_overwritten_before_any_look_can_be_restored(repo, ledger, ada, bob):
    ada.edit("app.py", "line 1\n", "one\n")
    script = bob.begin("Bash", command="./generate.sh")
    with crowd_out(repo):
        ada.edit("app.py", "line 2\n", "two\n")
    repo.write("app.py", "generated\n")
    bob.end(script)
    assert summarise(ledger)[1:] == [("ada", "M app.py"), ("bob", "M app.py")]
    ledger.undo(find_last(ledger))
    assert (repo.root / "app.py").read_text().startswith("one\ntwo\n")


def test_edits_that_stay_unrecorded_are_owned_up_to(repo, ada, monkeypatch, failing):
    ada.edit("app.py", "line 1\n", "one\n")
    monkeypatch.setattr(visiting, "OVERDUE_SECONDS", 0)
    with crowd_out(repo):
        assert "may go unrecorded" in ada.edit("app.py", "line 2\n", "two\n")
