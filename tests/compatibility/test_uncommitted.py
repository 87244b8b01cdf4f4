"""Work that was uncommitted under any release keeps its authors, and its losses can be undone."""

import json
import shutil

import pytest

from ensemble.core.formats.times import parse_time
from tests.compatibility.make_uncommitted import RECORDS, make_repository
from tests.support import Clock
from tests.work.support import list_lost, list_owned


@pytest.mark.parametrize("record", sorted(RECORDS.iterdir()), ids=lambda one: one.name)
def test_its_lines_have_their_authors_and_the_undo_works(record, tmp_path):
    project = make_repository(tmp_path)
    shutil.copytree(record / "contents", project.folder / "work" / "contents")
    shutil.copy(record / "audit.jsonl", project.journal)
    (project.folder / ".gitignore").write_text("*\n")
    for name, text in json.loads((record / "files.json").read_bytes()).items():
        project.write(name, text)
    ledger = project.open(clock=Clock(parse_time(project.events()[-1]["ts"]) + 1))
    assert list_owned(ledger)[:2] == [("app.py", "ada"), ("app.py", "bob")]
    assert list_lost(ledger) == [("bob", "ada", "notes.md")]
    ledger.undo(ledger.changes()[-1]["changeId"], agent="ada")
    assert list_lost(ledger) == []
    ledger.commit("Ada's", agent="ada")
    assert project.git("show", "HEAD:app.py") == "one\nby ada\nthree\nfour\n"
    assert project.git("show", "HEAD:notes.md") == "# Notes\nAda's findings on the parser\n"
    ledger.commit("Bob's", agent="bob")
    assert project.git("status", "--porcelain") == ""
