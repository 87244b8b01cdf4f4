"""The net difference of a piece of work, in files that others work in too."""

import json

import pytest

from ensemble import EnsembleError
from ensemble.dashboard.lines import select_lines
from ensemble.dashboard.rules.net import DIFF_CHARS_MAX, compare_runs
from ensemble.dashboard.work import read_file_diff, read_review
from tests.dashboard.support import serve
from tests.tasks.conftest import ada, bob, no_hook_fails, repo, start  # noqa: F401
from tests.tasks.support import read_tasks

# ruff: noqa: F811


def list_signed(ledger, work, path="app.py"):
    diff = read_file_diff(ledger.project, work, path)
    return [line for line in diff["hunks"].splitlines() if line[0] in "+-"], diff["remarks"]


def begin(ledger, agent):
    agent.hear("Speed up the app")
    agent.edit("app.py", "line 2\n", "draft\n")
    return read_tasks(ledger)[0]["messageId"]


def test_superseded_lines_and_those_of_others_are_left_out(ledger, ada, bob):
    task = begin(ledger, ada)
    bob.edit("app.py", "line 3\n", "of bob\n")
    ada.edit("app.py", "draft\n", "final\n")
    ada.edit("scratch.txt", "", "x\n")
    ada.shell("rm scratch.txt")
    review = read_review(ledger.project, task)
    assert review["asked"]["text"] == "Speed up the app"
    assert [file["path"] for file in review["files"]] == ["app.py"]
    assert list_signed(ledger, task) == (["-line 2", "+final"], [])


def test_lines_that_another_rewrote_in_between_are_shown_in_steps(ledger, ada, bob):
    task = begin(ledger, ada)
    bob.edit("app.py", "draft\n", "of bob\n")
    ada.edit("app.py", "line 9\n", "nine\n")
    lines, [remark] = list_signed(ledger, task)
    assert lines == ["-line 2", "+draft", "-line 9", "+nine"]
    assert "in 2 steps" in remark


def test_undone_work_reads_as_undone_until_the_undo_is_undone(ledger, ada):
    task = begin(ledger, ada)
    ada.edit("app.py", "line 9\n", "nine\n")

    def read_fate():
        return read_review(ledger.project, task)["fate"]

    ada.run("undo", ledger.changes()[-1]["changeId"])
    assert (read_fate(), list_signed(ledger, task)[0]) == ("partly undone", ["-line 2", "+draft"])
    undo = ledger.undo(task, agent="human")["changeId"]
    assert read_fate() == "undone"
    assert "+draft" in list_signed(ledger, task)[0]
    ledger.undo(undo, agent="human")
    assert read_fate() == "partly undone"


@pytest.mark.parametrize(
    ("before", "after", "remark", "added"),
    [
        (b"a\nb\n", b"a\r\nc\r\n", "Its line ends changed from LF to CRLF.", 1),
        (b"a\r\nb\n", b"a\nb\r\n", "Only line ends changed.", 0),
        (b"\0", b"\0\1", "It is binary: 1 bytes before, 2 after.", 0),
    ],
)
def test_what_hunks_cannot_show_is_said(before, after, remark, added):
    diff = compare_runs([(before, after)])
    assert (diff["remarks"], diff["added"]) == ([remark], added)


def test_a_huge_diff_is_cut_and_counted_whole():
    diff = compare_runs([(b"", (b"y" * 99 + b"\n") * 3000)])
    assert (len(diff["hunks"]), diff["isCut"], diff["added"]) == (DIFF_CHARS_MAX, True, 3000)


def test_a_review_shows_neither_a_secret_nor_redacted_text(ledger, ada):
    task, secret = begin(ledger, ada), "ghp_" + "a1B2" * 9
    ada.edit("app.py", "draft", f"{secret} for swordfish")
    ledger.redact(ledger.note("It is swordfish", agent="ada")["ts"], "swordfish", agent="human")
    [_, line], _ = list_signed(ledger, task)
    assert " for " in line and secret not in line and "swordfish" not in line


def test_undoing_an_authors_lines_spares_what_it_has_committed(repo, ledger, ada):
    ada.edit("app.py", "line 2\n", "first\n")
    ledger.commit("First", agent="ada")
    ada.edit("app.py", "line 9\n", "second\n")
    [change] = select_lines(ledger.project, "ada", "app.py").changes
    assert change["changeId"] == ledger.changes()[-1]["changeId"]

    ada.edit("app.py", "line 19\nline 20\n", "committed\nline 20\nnot committed\n")
    whole = (repo.root / "app.py").read_text()
    repo.write("app.py", whole.removesuffix("not committed\n"))
    repo.git("commit", "-qam", "A part")
    repo.write("app.py", whole)
    with pytest.raises(EnsembleError, match="no undo takes just these lines"):
        select_lines(ledger.project, "ada", "app.py")


def test_lines_in_a_worktree_are_listed_and_committed_there(repo, start):
    folder = repo.add_worktree("../side", "side")
    start("cy", folder).edit("app.py", "line 2\n", "aside\n")
    with serve(repo) as site:
        groups = json.loads(site.request("api/authors?agent=cy").text)
        assert [(one["agents"], one["branch"]) for one in groups] == [(["cy"], "side")]
        whose = {"agent": "cy", "checkout": groups[0]["checkout"]}
        seen = site.post("commit", **whose, dryRun=True)["version"]
        assert site.post("commit", 400, **whose, seen=seen, body=" ")["code"] == "empty_body"
        site.post("commit", **whose, seen=seen, body="Aside")
        assert site.post("commit", 400, agent="cy", checkout="..")["code"] == "bad_checkout"
    assert "aside" in repo.git("show", "side:app.py")
    assert "aside" not in repo.git("show", "main:app.py")
