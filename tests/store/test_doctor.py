"""What `doctor` says on a bad day, and that each fix works."""

import os
import re
import signal
import sqlite3
import subprocess
import sys

import pytest

from ensemble.ledger import doctor_storage
from tests.hooks.support import Sessions
from tests.systems import needs_posix


def find(project, name, *words):
    checks = project.json("doctor", *words, code=None)["checks"]
    return next((one for one in checks if one["name"] == name), None)


@pytest.fixture
def suspend(project):
    """Give a function that leaves a real process suspended with the ledger's lock."""
    processes = []

    def start(work="Ledger().project.store.write(stop)"):
        script = (
            "import os, signal; from ensemble import Ledger\n"
            f"stop = lambda *_: os.kill(os.getpid(), signal.SIGSTOP)\n{work}"
        )
        argv = [sys.executable, "-c", script]
        processes.append(subprocess.Popen(argv, cwd=project.root, env=project.environ))
        os.waitpid(processes[-1].pid, os.WUNTRACED)
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()


@pytest.mark.parametrize("words", [(), ("--fix",)])
@needs_posix("a suspended process")
def test_a_suspended_lock_holder_is_named(project, suspend, words):
    holder = suspend()
    check = find(project, "lock", *words)
    assert (check["status"], f"kill -CONT {holder.pid}" in check["message"]) == ("fail", True)
    holder.send_signal(signal.SIGCONT)
    assert (holder.wait(), find(project, "lock")) == (0, None)


@needs_posix("a suspended process")
def test_behind_a_suspended_holder_mail_comes_once(project, ledger, suspend):
    sessions = Sessions(project)
    session = sessions.start("claude")
    ledger.send(session.name, "only once", agent="pi")
    holder = suspend()
    heard = [session.fire("PostToolUse", tool_name="Read", tool_input={}).text for _ in range(3)]
    holder.kill()
    heard.append(session.fire("PostToolUse", tool_name="Read", tool_input={}).text)
    sessions.close()
    assert [text.count("only once") for text in heard] == [1, 0, 0, 0]
    assert ledger.messages()[0]["readAt"]


@needs_posix("a suspended process")
def test_a_suspended_rebuilder_hides_no_claim_and_does_no_lasting_harm(project, ledger, suspend):
    project.append(*[{"action": "note", "from": "pi", "body": "x" * 1000}] * 300)
    ledger.claim("a.py", agent="codex")
    (project.folder / "index.sqlite").unlink()
    holder = suspend("Ledger(on_progress=stop).status()")
    store = project.open(deadline=0).project.store
    (claim,) = store.preview_claims(lambda draft: draft.state.list_claims(draft.ts))
    assert (claim.agent, store.find_stopped_holder().pid) == ("codex", holder.pid)
    holder.kill()
    project.run("claim", "a.py", "--agent", "pi", code=1)
    assert project.json("doctor")["ok"]


@pytest.mark.parametrize("is_written_to", [False, True])
def test_a_journal_that_went_backwards_is_reported_and_its_events_kept(
    project, ledger, is_written_to
):
    older = project.journal.read_bytes()
    ledger.send("codex", "confirmed, then gone", agent="pi")
    project.journal.write_bytes(older)
    if is_written_to:
        ledger.note("x" * 1000, agent="pi")
    assert "1 confirmed event(s)" in find(project, "journal-backwards")["message"]
    assert not find(project, "journal-backwards", "--fix")
    (kept,) = project.folder.glob("rescued/lost-events.*")
    assert "confirmed, then gone" in kept.read_text()
    assert not list(project.folder.glob("replaced/*"))


def test_a_journal_that_was_put_back_or_only_edited_has_lost_nothing(project, ledger):
    older = project.journal.read_bytes()
    ledger.send("codex", "a long secret", agent="pi")
    whole = project.journal.read_bytes()
    for content in (older, whole, whole.replace(b"a long secret", b"-").replace(b"\n", b"\r\n")):
        project.journal.write_bytes(content)
        assert bool(find(project, "journal-backwards")) == (content is older)


def test_conflict_markers_are_reported_and_both_sides_count(project, ledger):
    start = project.journal.read_text()
    ledger.claim("a.py", agent="pi")
    ours = project.journal.read_text().removeprefix(start)
    theirs = ours.replace('"pi"', '"codex"')
    project.journal.write_text(f"{start}<<<<<<< HEAD\n{ours}=======\n{theirs}>>>>>>> other\n")
    assert find(project, "conflict-markers")["details"] == [2, 4, 6]
    fix = re.search("ensemble (release .*)", find(project, "two-holders")["message"])[1]
    project.run(*fix.split())
    assert not find(project, "two-holders")


@needs_posix("owners of files")
def test_files_of_another_user_are_reported(project, monkeypatch):
    assert not find(project, "owners")
    if os.geteuid() == 0:
        os.chown(project.folder / "lock", 4242, -1)
    else:
        monkeypatch.setattr(os, "geteuid", lambda: 4242)
    (check,) = doctor_storage.check_owners(str(project.folder))
    assert str(project.folder / "lock") in check["details"]
    assert f"sudo chown -R {os.geteuid()} {project.folder}" in check["message"]


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE events SET line = replace(line, '\"from\"', '\"gtom\"')",
        "UPDATE agents SET unread = 'x', name = 5",
        "UPDATE progress SET stamp = 'x'",
        "UPDATE claims SET area = '[]'",
    ],
)
@pytest.mark.parametrize("fix", [False, True])
def test_any_error_from_the_index_leads_to_a_rebuild(project, ledger, sql, fix):
    ledger.send("codex", "review", agent="pi", give=["a.py"])
    with sqlite3.connect(project.folder / "index.sqlite") as connection:
        connection.execute(sql)
    connection.close()
    ledger.doctor(fix=fix)
    assert ledger.inbox(agent="codex")["messages"][0]["from"] == "pi"
    assert ledger.doctor()["ok"]
