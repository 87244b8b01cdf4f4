"""Bringing the checkout's own index up to a commit, even if the command that made it is killed.

Until then the index lacks the commit's lines, and a plain `git commit` would take them out again.
"""

import os
import shutil
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from ensemble.committing.repository import Repository
from ensemble.core.errors import EnsembleError
from ensemble.core.formats.jsontext import format_json, parse_json
from ensemble.store import disk
from ensemble.system.program import find_program
from ensemble.work.scan import Blob

FOLDER_PREFIX = "ensemble-commit-"
_INTENT_NAME = "intent.json"
_INDEX_WAIT_SECONDS = 20
_ABANDONED_SECONDS = 24 * 3600


def note_intent(
    folder: str,
    top: str,
    head: str,
    restaged: Mapping[str, tuple[Blob, Blob]],
    flags: Mapping[str, Sequence[str]],
) -> None:
    """`restaged` has the files with staged lines: as the index has them, and as it is to.

    A new entry in the index has none of the old one's `flags`, so those are set again.
    """
    rows = {name: [vars(blob) for blob in pair] for name, pair in restaged.items()}
    intent = format_json({"top": top, "head": head, "restaged": rows, "flags": flags})
    disk.replace_file(os.path.join(folder, _INTENT_NAME), intent.encode())


def drop_intent(folder: str) -> None:
    disk.remove_file(os.path.join(folder, _INTENT_NAME))


def finish(folder: str, environ: Mapping[str, str]) -> dict[str, Blob]:
    """Update the index if the commit was made, and give its files. Safe to repeat."""
    try:
        intent = parse_json(disk.read_bytes(os.path.join(folder, _INTENT_NAME)).decode())
    except ValueError:
        return {}
    repository = Repository(intent["top"], os.path.dirname(folder), environ)
    head = repository.read_head()
    if head == intent["head"]:
        return {}
    restaged = {name: [Blob(**one) for one in pair] for name, pair in intent["restaged"].items()}
    changed = repository.list_changed(intent["head"], head)
    end = time.monotonic() + _INDEX_WAIT_SECONDS
    while True:
        entries = {}
        for name, (committed, indexed) in repository.list_staged(head).items():
            if name in changed and indexed == changed[name][0]:
                entries[name] = committed
            elif name in changed and name in restaged and indexed == restaged[name][0]:
                entries[name] = restaged[name][1]
        try:
            repository.set_entries(entries, head)
            for option, names in intent["flags"].items():
                kept = (name for name in names if name in changed and changed[name][1].id)
                repository.flag_entries(option, kept)
            return {name: blob for name, (_, blob) in changed.items()}
        except EnsembleError as error:
            if "index.lock" not in error.message or time.monotonic() > end:
                raise
            time.sleep(0.05)


def finish_alone(folder: str, environ: Mapping[str, str]) -> None:
    if os.path.basename(folder).startswith(FOLDER_PREFIX):
        finish(folder, environ)
        shutil.rmtree(folder, ignore_errors=True)


def finish_abandoned(repository: Repository, own: str) -> None:
    """Finish what a power cut, or the killing of everything, has left."""
    for name in os.listdir(repository.admin):
        folder = os.path.join(repository.admin, name)
        if name.startswith(FOLDER_PREFIX) and folder != own:
            with suppress(OSError):
                is_old = time.time() - os.stat(folder).st_mtime > _ABANDONED_SECONDS
                if finish(folder, repository.environ) or is_old:
                    shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def stand_by(folder: str, environ: Mapping[str, str]) -> Iterator[tuple[int, ...]]:
    """Have a process finish the commit once this one and its git have died. Git must be given the
    descriptors that this yields, and on Windows there are none.
    """
    if os.name != "posix":
        yield ()
        return
    words = [*find_program(), "commit", f"--finish={folder}"]
    with subprocess.Popen(
        ["/bin/sh", "-c", 'read _ || exec "$@"', "sh", *words],
        env=environ,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        bufsize=0,
    ) as watcher:
        assert watcher.stdin
        try:
            yield (watcher.stdin.fileno(),)
        finally:
            with suppress(OSError):
                watcher.stdin.write(b"\n")
