"""Damage and failure: nothing confirmed is lost, and the next command works unaided."""

import ctypes
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time

import pytest

from ensemble import EnsembleError
from ensemble.store import transaction
from ensemble.store.index import database as index
from ensemble.store.lock import Lock
from ensemble.system import files
from tests.support import Clock
from tests.systems import import_posix, needs_linux, needs_posix

PR_CAPBSET_DROP, CAP_DAC_OVERRIDE = 24, 1
# A limit on size would cut a module's cached bytecode short, and break every later import of it.
NO_BYTECODE = {"PYTHONDONTWRITEBYTECODE": "1"}


@pytest.fixture
def busy(project):
    """A project with a little of everything in its ledger."""
    ledger = project.open()
    handoff = ledger.send("codex", "review", agent="pi", give=["src"])["messageId"]
    ledger.inbox(agent="codex", since_last_read=True)
    ledger.ack(handoff, agent="codex")
    ledger.send("codex", "and this", agent="pi", type="question")
    ledger.note("a note", agent="codex")
    return project


def answers(project):
    ledger = project.open()
    return ledger.overview(0), ledger.messages(0), ledger.board(), ledger.search("review")


def unwell(project):
    checks = project.open().doctor()["checks"]
    return {one["name"] for one in checks if one["status"] in ("warn", "fail")} - {"claims"}


def run_sql(path, sql):
    with sqlite3.connect(path) as connection:
        connection.execute(sql)
    connection.close()


DAMAGE = {
    "deleted": lambda path: path.unlink(),
    "emptied": lambda path: path.write_bytes(b""),
    "garbage": lambda path: path.write_bytes(b"garbage" * 5000),
    "cut": lambda path: os.truncate(path, 8192),
    "rotten": lambda path: path.write_bytes(
        path.read_bytes()[:8192].ljust(path.stat().st_size, b"\xff")
    ),
    "other schema": lambda path: run_sql(path, "PRAGMA user_version = 999"),
    "table gone": lambda path: run_sql(path, "DROP TABLE messages"),
    "a folder": lambda path: (path.unlink(), path.mkdir()),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_index_changes_no_answer(busy, damage):
    before = answers(busy)
    (busy.folder / "search.sqlite").write_bytes(b"garbage" * 500)
    DAMAGE[damage](busy.folder / "index.sqlite")
    assert answers(busy) == before
    busy.run("claim", "src/a.py", "--agent", "pi", code=1)
    busy.send("pi", "codex", "more")
    assert not unwell(busy)


def test_after_a_reboot_the_unsynced_files_are_not_trusted(busy, monkeypatch):
    before = answers(busy)
    run_sql(busy.folder / "index.sqlite", "DELETE FROM claims")
    run_sql(busy.folder / "index.sqlite", "UPDATE progress SET boot = 'earlier'")
    (busy.folder / "agents/codex/inbox.md").write_text("")
    monkeypatch.setattr(index, "read_boot_id", lambda: "later")
    assert answers(busy) == before
    assert "and this" in busy.read("agents/codex/inbox.md")


def test_doctor_finds_an_index_that_lies_and_fixes_it(busy):
    run_sql(busy.folder / "index.sqlite", "DELETE FROM claims")
    assert "index" in unwell(busy)
    assert busy.json("doctor", "--fix")["ok"]
    assert len(busy.json("claims")) == 1


def test_a_writer_that_died_before_index_and_views_is_seen_once(busy, tmp_path):
    shutil.copytree(busy.folder, tmp_path / "before")
    busy.send("pi", "codex", "orphan")
    for name in ("index.sqlite", "agents/codex/inbox.md"):
        shutil.copy(tmp_path / "before" / name, busy.folder / name)
    assert busy.run("inbox", "--agent", "codex", "--peek").stdout.count("orphan") == 1
    assert busy.read("agents/codex/inbox.md").count("orphan") == 1


@pytest.mark.parametrize("change", ["older", "same size", "longer"])
def test_answers_follow_a_replaced_journal(busy, change):
    text = busy.journal.read_text()
    replaced = {
        "older": text[: text.index("\n") + 1],
        "same size": text.replace("review", "REVIEW"),
        "longer": text.replace("review", "a longer text"),
    }[change]
    busy.journal.write_text(replaced)
    sends = [event["body"] for event in busy.events() if event["action"] == "send"]
    assert [message["body"] for message in busy.json("messages")] == sends


def test_file_times_alone_change_nothing(busy):
    before = answers(busy)
    for path in busy.folder.rglob("*"):
        os.utime(path, (1, 1))
    assert (answers(busy), unwell(busy)) == (before, set())


@pytest.mark.parametrize("writer", ["ensemble", "v1"])
def test_a_torn_last_line_never_swallows_the_next_event(busy, writer):
    with busy.journal.open("ab") as journal:
        journal.write('{"ts":"2026-01-01T00:00:00.000Z","action":"note","body":"é'.encode()[:-1])
    assert len(busy.json("messages")) == 2
    if writer == "v1":
        busy.append({"action": "note", "from": "pi", "body": "next"})
    else:
        busy.run("note", "next")
    for _ in range(2):
        assert busy.json("audit")[-1]["body"] == "next"
        (busy.folder / "index.sqlite").unlink()
    assert unwell(busy) == {"audit-jsonl"}


def test_a_command_cut_short_at_any_byte_counts_for_nothing(project):
    start = project.journal.read_bytes()
    project.open().send("codex", "x", agent="pi", give=["a"])
    whole = project.journal.read_bytes()
    for size in range(len(start), len(whole) - 1, 7):
        project.journal.write_bytes(whole[:size])
        ledger = project.open()
        ledger.note("after")
        assert (ledger.messages(), ledger.claims(), ledger.audit()[-1]["body"]) == ([], {}, "after")


@pytest.mark.parametrize("room", [0, 20])
def test_a_full_disk_refuses_and_leaves_nothing(busy, room):
    resource = import_posix("resource")

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) + room,) * 2)

    before = busy.journal.read_bytes()
    refusal = busy.run("send", "codex", "lost", preexec_fn=fill, env=NO_BYTECODE, code=1)
    assert "no room" in refusal.stderr
    assert busy.journal.read_bytes() == before
    assert "lost" not in busy.read("agents/codex/inbox.md")
    busy.send("pi", "codex", "kept")
    assert not unwell(busy)


def test_room_for_the_journal_alone_is_enough(busy):
    resource = import_posix("resource")

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))

    for body in ("one", "two"):
        busy.run("send", "codex", body, preexec_fn=fill, env=NO_BYTECODE)
    assert [message["body"] for message in busy.json("messages")[-2:]] == ["one", "two"]
    assert not unwell(busy)


@pytest.mark.parametrize("fault", ["full", "closed", "no reader"])
@needs_linux("/dev/full")
def test_mail_stays_unread_when_it_cannot_be_printed(busy, fault):
    reader, writer = os.pipe()
    os.close(reader)
    with open("/dev/full", "w") as full:
        options = {
            "full": {"stdout": full},
            "closed": {"preexec_fn": lambda: os.close(1)},
            "no reader": {"stdout": writer},
        }[fault]
        for command in ("inbox", "brief", "wait"):
            busy.run(command, "--agent", "codex", code=1, **options)
        busy.run("note", "confirmed all the same", **options)
    os.close(writer)
    assert "and this" in busy.run("inbox", "--agent", "codex", "--since-last-read").stdout
    assert busy.events()[-2]["body"] == "confirmed all the same"


def test_mail_that_arrives_while_the_inbox_prints_stays_unread(busy):
    ledger = busy.open()
    ledger.inbox(agent="codex", deliver=lambda _: busy.send("pi", "codex", "meanwhile"))
    state = json.loads(busy.read("agents/codex/state.json"))
    (message,) = ledger.inbox(agent="codex", since_last_read=True)["messages"]
    assert message["body"] == "meanwhile"
    assert state["lastReadAt"] < message["ts"], "a v1 program would take it as read"
    assert "meanwhile" in busy.read("agents/codex/inbox.md")


def test_a_clock_set_back_affects_neither_order_nor_unread_mail(project):
    clock = Clock()
    ledger = project.open(clock=clock)
    ledger.send("codex", "first", agent="pi")
    ledger.inbox(agent="codex", since_last_read=True)
    clock.now -= 86_400
    ledger.send("codex", "second", agent="pi")
    assert [one["body"] for one in ledger.messages()] == ["first", "second"]
    assert [
        one["body"] for one in ledger.inbox(agent="codex", since_last_read=True)["messages"]
    ] == ["second"]


@pytest.mark.parametrize("text", ["", "{}", "{ mine, typed", '{"/typed": {"agent": "me"}}'])
def test_a_damaged_claims_view_frees_nothing_and_typed_text_is_kept(busy, text):
    (busy.folder / "worktrees.json").write_text(text)
    busy.run("claim", "src", "--agent", "pi", code=1)
    busy.run("note", "any write")
    assert list(json.loads(busy.read("worktrees.json"))) == [f"{busy.root}/src"]
    rescued = [path.read_text() for path in busy.folder.glob("rescued/*")]
    assert rescued == ([text] if "typed" in text else [])


def test_fix_restores_the_views_and_keeps_typed_text(busy):
    (busy.folder / "blackboard.md").write_text("my own line\n")
    inbox = busy.folder / "agents/codex/inbox.md"
    inbox.write_text(inbox.read_text().replace("and this", "edited") + "\ntyped for codex\n")
    shutil.rmtree(busy.folder / "agents/pi")
    assert unwell(busy) == {"views"}
    busy.run("doctor", "--fix")
    assert not unwell(busy)
    assert all(text in busy.read("blackboard.md") for text in ("my own line", "a note"))
    shown = busy.run("inbox", "--agent", "codex").stdout
    for text in ("and this", "edited", "typed for codex"):
        assert text in shown
        assert text in busy.read("agents/codex/inbox.read.md")


def test_events_with_unusable_fields_are_kept_and_skipped(busy):
    before = busy.json("messages")
    send = {"action": "send", "from": "pi", "to": "codex", "type": "note", "body": "x"}
    busy.append({**send, "to": "../../escape"}, {**send, "body": 5}, {"action": "claim"})
    assert busy.json("messages") == before
    assert not (busy.root / "escape").exists()
    assert unwell(busy) == {"audit-jsonl"}


def obey_file_modes():
    """Root ignores file modes unless it gives up the capability to."""
    if os.geteuid() == 0:
        ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE)


@pytest.mark.parametrize("state", ["current", "behind", "missing"])
@needs_posix("file modes")
def test_a_read_only_ledger_reads_and_a_write_names_the_fix(busy, state):
    if state == "behind":
        busy.append({"action": "note", "from": "pi", "body": "late"})
    if state == "missing":
        (busy.folder / "index.sqlite").unlink()
    subprocess.run(["chmod", "-R", "a-w", busy.folder], check=True)
    before, confined = busy.journal.read_bytes(), {"preexec_fn": obey_file_modes}
    try:
        assert "and this" in busy.run("inbox", "--agent", "codex", **confined).stdout
        assert len(busy.json("search", "review", **confined)) == 1
        assert ("late" in busy.run("board", **confined).stdout) == (state == "behind")
        assert busy.json("doctor", **confined)["ok"]
        assert "--add-dir" in busy.run("note", "x", code=1, **confined).stderr
    finally:
        subprocess.run(["chmod", "-R", "u+w", busy.folder], check=True)
    assert busy.journal.read_bytes() == before


@needs_posix("file modes")
def test_read_only_git_metadata_is_no_obstacle(project):
    project.commit_all()
    subprocess.run(["chmod", "-R", "a-w", project.root / ".git"], check=True)
    assert project.json("claim", "a", preexec_fn=obey_file_modes)["branch"] == "main"


def test_a_writer_killed_with_the_lock_lets_the_next_in(project):
    hold = (
        "from ensemble import Ledger\n"
        "Ledger().project.store.write(lambda _: (print(flush=True), input()))"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    holder = subprocess.Popen(
        [sys.executable, "-c", hold], cwd=project.root, env=project.environ, **pipes
    )
    holder.stdout.readline()
    inode = (project.folder / "lock").stat().st_ino
    waiter = project.start("note", "next")
    holder.kill()
    holder.communicate()
    assert waiter.communicate(timeout=60)[0] == "noted\n"
    assert (project.folder / "lock").stat().st_ino == inode


def test_a_stuck_lock_refuses_writes_but_not_reads(busy):
    busy.append({"action": "note", "from": "pi", "body": "late"})
    with Lock(str(busy.folder / "lock"), 0):
        ledger = busy.open(deadline=time.monotonic() + 0.05)
        with pytest.raises(EnsembleError) as refusal:
            ledger.note("x")
        assert (refusal.value.code, ledger.audit()[-1]["body"]) == ("busy", "late")
    busy.run("note", "the abandoned wait holds nothing")


def test_a_rebuild_that_runs_out_of_time_goes_on_where_it_stopped(project):
    project.append(*[{"action": "note", "from": "pi", "body": "x" * 1000}] * 600)
    for _ in range(2):
        with pytest.raises(EnsembleError, match="rebuilt"):
            project.open(deadline=0).status()
    assert len(project.open(deadline=0).audit(0)) == 601
    assert project.read("blackboard.md").count("\n## ") == 600


@needs_posix("flock")
def test_the_two_kinds_of_lock_exclude_each_other_and_keep_the_file(tmp_path):
    path = str(tmp_path / "lock")
    release = files.acquire_with_filelock(path, 1)
    assert files.acquire_with_flock(path, 0) is None
    release()
    assert os.path.exists(path)
    release = files.acquire_with_flock(path, 0)
    assert files.acquire_with_filelock(path, 0) is None
    release()


def test_callers_with_a_deadline_complete_the_views_between_them(project):
    send = {"action": "send", "from": "pi", "type": "note", "body": "x"}
    project.append(*[{**send, "to": name} for name in ("codex", "gemini")])
    (project.folder / "index.sqlite").unlink()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(transaction, "CHECKPOINT_STEP_BYTES", 1)
        project.open(deadline=0).status()
        assert not (project.folder / "agents/gemini").exists()
        for _ in range(3):
            project.open(deadline=0).note("in a hurry")
    assert project.read("blackboard.md").count("in a hurry") == 3
    assert project.read("agents/gemini/inbox.md").count("\n## ") == 1
