import errno
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from ensemble import EnsembleError
from tests.support import wait_until

FREEZE = """
import os, signal, ensemble
frozen = []
def decide(draft):
    if not frozen:
        frozen.append(True)
        os.kill(os.getpid(), signal.SIGSTOP)
    draft.add({"ts": draft.ts, "action": "note", "from": "pi", "body": "Thawed"})
ensemble.Ledger().project.store.write(decide)
"""


def list_bodies(machine):
    machine.open().status()
    return [event["body"] for event in machine.events() if "body" in event]


def open_as_hook(machine, **options):
    return machine.open(deadline=time.monotonic() + 60, **options)


@pytest.mark.parametrize("mode", ["refuse", "swallow"])
def test_out_of_reach_reads_are_marked_stale_and_writes_refused(fleet, far, proxy, mode):
    far.send("pi", "codex", "Review it")
    proxy.cut(mode)
    shown = far.run("inbox", "--agent", "codex")
    assert "Review it" in shown.stdout
    assert shown.stderr.count("may be stale") == 1
    assert "Nothing was changed" in far.run("note", "Refused", code=1).stderr
    proxy.mode = "pass"
    assert "Review it" in far.run("inbox", "--agent", "codex").stdout
    assert list_bodies(far) == ["Review it"]
    fleet.assert_in_step(far)


def test_a_connection_that_goes_silent_is_given_up(far, proxy):
    ledger = far.open()
    ledger.note("Before")
    proxy.mode = "swallow"
    with pytest.raises(EnsembleError, match="no answer in time"):
        ledger.note("Refused")


def test_a_hook_tries_once_then_guards_from_the_replica(north, far, proxy):
    north.run("claim", "src", "--agent", "pi")
    far.run("status")
    proxy.cut("swallow")
    before = proxy.accepted
    for _ in range(3):
        assert open_as_hook(far).check("src/a.py", agent="codex")
        with pytest.raises(EnsembleError, match="out of reach"):
            open_as_hook(far).note("Refused")
    assert proxy.accepted == before + 1
    proxy.mode = "pass"
    open_as_hook(far, clock=lambda: time.time() + 31).note("Back")


@pytest.mark.parametrize("loss", ["lose_answer", "lose_request"])
def test_a_cut_at_the_commit_neither_drops_nor_doubles(fleet, north, far, proxy, loss):
    proxy.at_commit = loss
    sent = far.send("pi", "codex", "Once")
    assert proxy.at_commit is None
    assert [one["messageId"] for one in north.json("messages")] == [sent]
    fleet.assert_in_step(north, far)


@pytest.mark.parametrize(("loss", "counted"), [("lose_answer", ["Once"]), ("lose_request", [])])
def test_an_unconfirmed_command_can_be_run_again(north, far, proxy, loss, counted):
    proxy.at_commit, proxy.after_commit = loss, "refuse"
    assert "may or may not" in far.run("send", "codex", "Once", "--from", "pi", code=1).stderr
    assert list_bodies(north) == counted
    proxy.mode = "pass"
    far.run("claim", "src")
    sent = far.send("pi", "codex", "Once")
    assert [one["messageId"] for one in north.json("messages")] == [sent]
    far.send("pi", "codex", "Once")
    assert list_bodies(north) == ["Once", "Once"]


def test_a_server_killed_amid_writes_keeps_all_that_it_confirmed(fleet, north, south):
    confirmed, refused, doubted, stop = [], [], [], threading.Event()

    def write(number):
        ledger = (north, south)[number % 2].open()
        while not stop.is_set():
            body = os.urandom(8).hex()
            try:
                ledger.note(body)
                confirmed.append(body)
            except EnsembleError as error:
                (doubted if error.code == "unconfirmed" else refused).append(body)
                time.sleep(0.05)

    with ThreadPoolExecutor(4) as pool:
        writers = [pool.submit(write, number) for number in range(4)]
        try:
            for _ in range(3):
                wait_until(lambda goal=len(confirmed) + 20: len(confirmed) > goal)  # noqa: B008
                fleet.server.kill()
                fleet.server.start()
        finally:
            stop.set()
    assert [writer.result() for writer in writers] == [None] * 4
    assert refused
    assert sorted(one for one in list_bodies(north) if one not in doubted) == sorted(confirmed)
    fleet.assert_in_step(north, south)


def test_a_frozen_client_blocks_neither_other_machines_nor_its_own(fleet, north, south):
    argv = [sys.executable, "-c", FREEZE]
    with subprocess.Popen(argv, cwd=north.root, env=north.environ) as frozen:
        try:
            os.waitpid(frozen.pid, os.WUNTRACED)
            assert fleet.query("SELECT 1 FROM pg_locks WHERE locktype = 'advisory'")
            south.run("note", "South")
            north.run("note", "North")
        finally:
            frozen.send_signal(signal.SIGCONT)
    assert frozen.returncode == 0
    assert list_bodies(south) == ["South", "North", "Thawed"]
    fleet.assert_in_step(north, south)


def test_a_client_stalled_in_the_middle_of_its_request_blocks_nobody(north, far, proxy):
    proxy.at_commit = "hold"
    stalled = far.start("note", "Stalled")
    assert proxy.held.wait(60)
    north.run("note", "North")
    stalled.communicate()
    assert list_bodies(north).count("Stalled") == (stalled.returncode == 0)


def test_a_stuck_local_lock_holds_up_neither_reads_nor_writes(fleet, north, south):
    north.run("claim", "src", "--agent", "pi")
    with south.open().project.store.lock():
        assert "already claimed" in south.run("claim", "src", "--agent", "codex", code=1).stderr
        south.run("note", "Kept")
        assert "Kept" in south.run("timeline").stdout
    fleet.assert_in_step(north, south)


def test_a_read_only_replica_reads_the_present_and_names_the_fix(north, south, monkeypatch):
    north.send("pi", "codex", "Review it")
    before, real_open = south.journal.read_bytes(), os.open

    def open_read_only(path, flags, *more, **named):
        # Permission bits do not stop root.
        if str(path).startswith(str(south.folder)) and flags & (os.O_WRONLY | os.O_RDWR):
            raise OSError(errno.EROFS, "Read-only file system", path)
        return real_open(path, flags, *more, **named)

    monkeypatch.setattr(os, "open", open_read_only)
    ledger = south.open()
    assert "Review it" in ledger.inbox(agent="codex")["content"]
    with pytest.raises(EnsembleError, match="read-only"):
        ledger.note("Refused")
    with ledger.project.store.watch() as watcher:
        assert watcher.sleep(60)
    assert south.journal.read_bytes() == before


def test_events_appended_behind_its_back_are_set_aside_and_told(fleet, north, south):
    south.append({"action": "claim", "agent": "old-tool", "path": f"{south.root}/src"})
    north.run("note", "Shared")
    assert "never reached" in south.run("claim", "src", "--agent", "codex").stderr
    assert "never reached" in south.run("status").stderr
    (kept,) = (south.folder / "unshared").iterdir()
    assert "old-tool" in kept.read_text()
    assert [one for one in south.json("doctor")["checks"] if one["name"] == "unshared"]
    fleet.assert_in_step(north, south)
    kept.unlink()
    assert south.run("status").stderr == ""


@pytest.mark.parametrize("damage", ["cut", "torn", "crlf", "deleted", "no cursor", "old cursor"])
def test_a_damaged_replica_is_mended_with_no_false_alarm(fleet, north, damage):
    cursor = north.folder / "replica.json"
    old = cursor.read_bytes()
    north.run("note", "Kept")
    data = north.journal.read_bytes()
    if damage in ("torn", "old cursor"):
        cursor.write_bytes(old)
    edits = {"cut": data[: data.index(b"\n") + 1], "torn": data[:-9]}
    north.journal.write_bytes({**edits, "crlf": data.replace(b"\n", b"\r\n")}.get(damage, data))
    if damage in ("deleted", "no cursor"):
        (north.journal if damage == "deleted" else cursor).unlink()
    assert north.run("note", "After").stderr == ""
    assert list_bodies(north) == ["Kept", "After"]
    fleet.assert_in_step(north)


def restore_after(fleet, work):
    fleet.server.run("pg_dump", "-Fc", "-f", "dump", fleet.url)
    work()
    fleet.server.run("pg_restore", "--clean", "-d", fleet.url, "dump")


def test_a_restored_database_is_noticed_and_given_its_history_back(fleet, north, south):
    restore_after(fleet, lambda: north.run("note", "Confirmed"))
    assert "restored" in north.run("note", "Refused", code=1).stderr
    board = north.run("board")
    assert "Confirmed" in board.stdout
    assert "restored" in board.stderr
    assert not north.json("doctor")["ok"]
    assert north.json("connect")["pushed"] == 1
    assert list_bodies(south) == ["Confirmed"]
    fleet.assert_in_step(north, south)


def test_a_restored_database_that_has_moved_on_is_noticed_too(fleet, north, south):
    restore_after(fleet, lambda: north.run("note", "Confirmed"))
    south.run("note", "A longer note, written on the restored history")
    assert "restored" in north.run("note", "Refused", code=1).stderr
    assert "--adopt" in north.run("connect", code=1).stderr
    archive = north.json("connect", "--adopt")["archivedTo"]
    assert "Confirmed" in (north.folder / archive / "audit.jsonl").read_text()
    fleet.assert_in_step(north, south)


def test_a_lost_table_is_made_again_from_a_replica(fleet, north, south):
    north.run("note", "Confirmed")
    fleet.query("DROP TABLE ensemble_journal")
    assert "ensemble connect" in north.run("note", "Refused", code=1).stderr
    north.run("connect")
    assert list_bodies(south) == ["Confirmed"]


def test_a_command_that_cannot_reach_the_database_does_not_pause_the_hooks(far, proxy):
    proxy.cut()
    far.run("note", "From a sandbox", code=1)
    proxy.mode = "pass"
    open_as_hook(far).note("From a hook")
    assert list_bodies(far) == ["From a hook"]


def test_a_frozen_reader_does_not_keep_the_mail_from_another_machine(north, south, monkeypatch):
    monkeypatch.setattr("ensemble.store.postgres.limits.FROZEN_READER_SECONDS", 0.5)
    north.send("pi", "codex", "Review it")
    shown = []
    north.open().inbox(
        agent="codex", deliver=lambda _: shown.append(south.run("inbox", "--agent", "codex"))
    )
    assert "Review it" in shown[0].stdout


@pytest.mark.parametrize("command", ["ack", "done"])
def test_an_unconfirmed_answer_to_a_message_counts_once(north, far, proxy, command):
    words = (command, north.send("pi", "codex", "Review it"), "On it", "--agent", "codex")
    proxy.at_commit, proxy.after_commit = "lose_answer", "refuse"
    far.run(*words, code=1)
    proxy.mode = "pass"
    far.run(*words)
    assert [event["action"] for event in far.events()].count(command) == 1
