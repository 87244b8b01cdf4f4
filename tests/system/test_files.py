"""Syncing, replacing, the boot's id and mounts. `make test-windows` runs this too."""

import errno
import os
import threading
from types import SimpleNamespace

import psutil
import pytest

from ensemble import EnsembleError, Ledger
from ensemble.store import disk
from ensemble.store.index import database as index
from ensemble.system import files, machine, mounts
from tests.systems import import_posix, needs_posix, needs_windows


@pytest.fixture
def ledger(tmp_path):
    Ledger.init(tmp_path, agent="pi", environ={})
    return Ledger(tmp_path, environ={})


@pytest.fixture
def full_sync(monkeypatch):
    """Stands in for macOS's `fcntl`, so this shows what is asked of it, and not that it works."""
    state = SimpleNamespace(synced=[], plain=[], error=0)

    def control(descriptor, command):
        assert command == 51
        if state.error:
            raise OSError(state.error, os.strerror(state.error))
        state.synced.append(os.fstat(descriptor).st_ino)

    monkeypatch.setattr(import_posix("fcntl"), "fcntl", control)
    monkeypatch.setattr(os, "fsync", state.plain.append)
    monkeypatch.setattr(files, "NEEDS_FULL_SYNC", True)
    return state


def test_on_macos_a_confirmed_write_asks_for_a_full_sync(ledger, tmp_path, full_sync):
    sent = ledger.send("codex", "the word is swordfish", agent="pi")
    assert (tmp_path / ".pi-ensemble/audit.jsonl").stat().st_ino in full_sync.synced
    ledger.redact(sent["messageId"], "swordfish", agent="pi")
    assert (tmp_path / ".pi-ensemble").stat().st_ino in full_sync.synced
    assert full_sync.plain == []


def test_a_disk_without_full_syncs_gets_plain_ones_and_a_failed_one_is_refused(ledger, full_sync):
    full_sync.error = errno.ENOTSUP
    ledger.note("kept", agent="pi")
    assert full_sync.plain
    full_sync.error = errno.EIO
    with pytest.raises(EnsembleError):
        ledger.note("refused", agent="pi")
    assert ledger.audit(1)[0]["body"] == "kept"


def test_a_file_is_replaced_once_its_reader_is_done(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "SHARING_SECONDS", 120)
    path = tmp_path / "view"
    path.write_bytes(b"old")
    with path.open() as reader:
        closer = threading.Timer(0.3, reader.close)
        closer.start()
        disk.replace_file(str(path), b"new")
        closer.join()
    assert path.read_bytes() == b"new" and os.listdir(tmp_path) == ["view"]


@needs_windows("an open file that cannot be replaced")
def test_a_reader_that_never_lets_go_is_an_error_that_leaves_nothing(tmp_path):
    path = tmp_path / "view"
    path.write_bytes(b"old")
    with path.open(), pytest.raises(PermissionError):
        disk.replace_file(str(path), b"new")
    assert path.read_bytes() == b"old" and os.listdir(tmp_path) == ["view"]


def test_the_journal_is_rewritten_by_a_redaction(ledger, tmp_path):
    sent = ledger.send("codex", "the word is swordfish", agent="pi")
    ledger.redact(sent["messageId"], "swordfish", agent="pi")
    assert b"swordfish" not in (tmp_path / ".pi-ensemble/audit.jsonl").read_bytes()


def test_the_boot_has_an_id_that_stays():
    assert machine.read_boot_id() == machine.read_boot_id() != ""


def test_a_sandbox_that_hides_the_boots_id_is_no_reboot(ledger, tmp_path, monkeypatch):
    def is_rebooted(boot):
        monkeypatch.setattr(index, "read_boot_id", lambda: boot)
        with index.Index.open(str(tmp_path / ".pi-ensemble")) as opened:
            opened.save()
            return opened.is_rebooted

    assert list(map(is_rebooted, ["one", "", "one", "", "two"])) == [
        True,
        False,
        False,
        False,
        True,
    ]


@needs_posix("a table of mounts")
def test_without_proc_the_mounts_come_from_psutil(monkeypatch):
    def refuse(*_):
        raise FileNotFoundError

    listed = [("/", "apfs"), ("/Volumes/My Share", "smbfs")]
    table = [SimpleNamespace(mountpoint=point, fstype=kind) for point, kind in listed]
    monkeypatch.setattr(mounts, "open", refuse, raising=False)
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: table)
    assert mounts.find_network_type("/Volumes/My Share/a", mounts.read_mounts()) == "smbfs"
    assert mounts.find_network_type("/Volumes/My", mounts.read_mounts()) is None


def test_a_windows_share_is_a_network_file_system():
    assert mounts.find_network_type(r"\\server\share\project", "") == "share"
