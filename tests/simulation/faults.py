"""A disk that fails on cue, between the store and real files."""

import errno
import os
import sqlite3
from collections import Counter
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

from ensemble.store import transaction
from ensemble.store.index import database as index

JOURNAL = "audit.jsonl"
ROOT_PREFIX = "ensemble-simulation-"
# `error` fails one call, `full` every later write, `broken` every later call.
FAULTS = ("kill", "power", "error", "full", "broken", "short")


class Killed(BaseException):
    """The process is gone: nothing that it tries afterwards reaches the disk."""


class Disk:
    """Each write, fsync, rename, truncation and index commit is a point where a fault can strike.

    It also knows how much of the journal is durable, which is what a power cut leaves.
    """

    def __init__(self, folder, random):
        self.folder, self.random = folder, random
        self.journal = folder / JOURNAL
        self.boots = self.synced = 0
        self.untruncated = self._before_commit = None
        # Opening a file for writing fails where its path has this in it.
        self.forbidden = None
        self.struck = Counter()
        self.before_append = self.only_call = None
        self._names, self._older = {}, {}
        self.arm(None, 0)

    def arm(self, fault, point):
        self._fault, self._points_left = fault, point
        self.fired = None
        self.append = b""

    @contextmanager
    def mount(self):
        self._real = {name: getattr(os, name) for name in _CALLS}
        save = index.Index.save

        def commit(opened):
            path = opened.connection.execute("PRAGMA database_list").fetchone()[2]
            if path:
                try:
                    self._pass("commit", "index.sqlite")
                except OSError as error:
                    is_full = error.errno == errno.ENOSPC
                    text = "database or disk is full" if is_full else "disk I/O error"
                    raise sqlite3.OperationalError(text) from None
                self._before_commit = (self.folder / "index.sqlite").read_bytes()
            save(opened)

        with ExitStack() as stack:
            for name in _CALLS:
                stack.enter_context(patch.object(os, name, getattr(self, f"_{name}")))
            stack.enter_context(patch("ensemble.system.files.NEEDS_FULL_SYNC", False))
            stack.enter_context(patch.object(index.Index, "save", commit))
            stack.enter_context(patch.object(index, "read_boot_id", lambda: f"boot-{self.boots}"))
            step = self.random.choice((1000, 5000, transaction.CHECKPOINT_STEP_BYTES))
            stack.enter_context(patch.object(transaction, "CHECKPOINT_STEP_BYTES", step))
            yield

    def _is_due(self, call, name):
        is_point = self.only_call == (call, name) if self.only_call else self._points_left == 0
        return self._fault and not self.fired and is_point

    def _check_alive(self):
        if self.fired in ("kill", "power"):
            raise Killed

    def _pass(self, call, name):
        is_due = self._is_due(call, name)
        self._points_left -= 1
        if is_due:
            self.fired = self._fault
            self.struck[call, name, self.fired] += 1
        self._check_alive()
        if self.fired == "broken" or (is_due and self.fired == "error"):
            raise OSError(errno.EIO, os.strerror(errno.EIO))
        if self.fired == "full" and (is_due or call in ("write", "commit")):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def _open(self, path, flags, *rest, **options):
        self._check_alive()
        if self.forbidden and self.forbidden in str(path) and flags & (os.O_WRONLY | os.O_RDWR):
            raise OSError(errno.EACCES, os.strerror(errno.EACCES), path)
        descriptor = self._real["open"](path, flags, *rest, **options)
        self._names[descriptor] = _name_kind(path)
        return descriptor

    def _write(self, descriptor, data):
        name = self._names.get(descriptor)
        if name == JOURNAL and not self.append:
            interloper, self.before_append = self.before_append, None
            if interloper:
                interloper()
            self.append = bytes(data)
        if name == JOURNAL:
            self.untruncated = None
        if self._is_due("write", name) and len(data) > 1:
            data = data[: self._choose_cut(bytes(data))]
            written = self._real["write"](descriptor, data) if data else 0
            self._pass("write", name)
            return written
        self._pass("write", name)
        return self._real["write"](descriptor, data)

    def _choose_cut(self, data):
        """Favour the ends of lines, where a torn write looks most like a whole one."""
        at = self.random.randrange(len(data))
        near = data.find(b"\n", at) + self.random.choice((-1, 0, 1, 5, 12))
        return min(max(self.random.choice((at, near)), 0), len(data) - 1)

    def _fsync(self, descriptor):
        name = self._names.get(descriptor)
        self._pass("fsync", name)
        if name == JOURNAL:
            self.synced, self.untruncated = os.fstat(descriptor).st_size, None

    def _ftruncate(self, descriptor, size):
        name = self._names.get(descriptor)
        self._pass("truncate", name)
        if name == JOURNAL:
            self.untruncated = self.journal.read_bytes()
        self._real["ftruncate"](descriptor, size)
        # Whether the time of the file moves would otherwise depend on the kernel's tick.
        os.utime(descriptor, ns=(0, self.random.getrandbits(40)))

    def _replace(self, source, target):
        self._pass("rename", _name_kind(target))
        self._real["replace"](source, target)

    def _rename(self, source, target):
        self._pass("rename", "folder")
        self._real["rename"](source, target)

    def _unlink(self, path, **options):
        self._check_alive()
        self._real["unlink"](path, **options)

    def _list_unsynced(self):
        names = ("blackboard.md", "worktrees.json", "config.cache", "agents/*/*.*")
        return sorted(path for name in names for path in self.folder.glob(name) if path.is_file())

    def write_back(self):
        """Let the present content of the files be what a later power cut may bring back."""
        paths = [*self._list_unsynced(), *self.folder.glob("index.sqlite")]
        self._older = {path: path.read_bytes() for path in paths}

    def cut_power(self):
        """Lose any part of what was never synced, and boot again. Give the journal's new size."""
        choose = self.random.choice
        if self.untruncated is not None:
            self.journal.write_bytes(self.untruncated)
        size = self.journal.stat().st_size
        size = choose((self.synced, size, self.random.randint(self.synced, size)))
        os.truncate(self.journal, size)
        for path in self._list_unsynced():
            data = path.read_bytes()
            older, cut = self._older.get(path, b""), self._choose_cut(data) if data else 0
            path.write_bytes(choose((data, older, data[:cut], b"")))
        # SQLite syncs each commit, but not the removal of its journal, which may undo the last.
        if self._before_commit and self.random.random() < 0.3:
            (self.folder / "index.sqlite").write_bytes(self._before_commit)
        self._before_commit = None
        self.synced, self.untruncated, self._older = size, None, {}
        self.boots += 1
        return size

    def flip_bit(self):
        """Flip one bit of the index or the checkpoint, in a byte that is in use."""
        path = self.folder / self.random.choice(("index.sqlite", "index.sqlite", "checkpoint"))
        data = bytearray(path.read_bytes() if path.exists() else b"")
        if used := [
            at
            for at in self.random.choices(range(len(data) or 1), k=200)
            if data[at : at + 1].strip(b"\0")
        ]:
            data[used[0]] ^= 1 << self.random.randrange(8)
            path.write_bytes(data)

    def damage_index(self):
        path = self.folder / self.random.choice(("index.sqlite", "index.sqlite", "search.sqlite"))
        if path.exists():
            data = path.read_bytes()
            rotten = data[:8192].ljust(len(data), b"\xff")
            forms = (None, b"", b"garbage" * 900, data[:8192], rotten, self._older.get(path))
            form = self.random.choice(forms)
            path.unlink()
            if form is not None:
                path.write_bytes(form)


_CALLS = ("open", "write", "fsync", "ftruncate", "replace", "rename", "unlink")


def _name_kind(path):
    """Name a file without the parts that differ from run to run."""
    name = os.path.basename(path)
    if name.startswith(ROOT_PREFIX):
        return "folder"
    return "presence" if name.endswith(".seen") else ".".join(name.split(".")[:2])
