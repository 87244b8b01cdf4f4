"""Taking text out of every file of the ledger. This alone ever rewrites the journal's history.

The journal goes last, in one rename. Until then it still holds the text, so a run that was cut
short can find it again, and every copy is gone by the time that the journal says so.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

from ensemble.core.errors import EnsembleError
from ensemble.core.formats.jsontext import format_json, parse_json
from ensemble.core.recall.redaction import RedactEvent, Redaction
from ensemble.store import disk
from ensemble.store.checkouts.spare import refresh_spare
from ensemble.store.config import CONFIG_NAME
from ensemble.store.history.search import SEARCH_LOCK_NAME
from ensemble.store.journal.file import JOURNAL_NAME, split_line
from ensemble.store.snapshot import Snapshot, StoreDraft
from ensemble.store.transaction import Store
from ensemble.system.files import swap_in, sync_descriptor
from ensemble.system.paths import IS_WINDOWS

_SCRATCH_NAME = JOURNAL_NAME + ".redacting"
# The user's settings, what restores other programs' settings, and what `clean_work` sees to.
_LEFT_ALONE = (JOURNAL_NAME, _SCRATCH_NAME, CONFIG_NAME, "installed.json", "work")


def rewrite(
    store: Store,
    decide: Callable[[StoreDraft], tuple[Redaction, RedactEvent]],
    clean_work: Callable[[Redaction], None],
) -> RedactEvent:
    """Apply the redaction that `decide` gives, and end the journal with its event."""
    if store.is_shared:
        raise EnsembleError(
            "shared_ledger",
            "This ledger is shared, and the copies on other machines and in the database's backups "
            "cannot be reached from here. Nothing was changed.",
            hint="Revoke the secret. To clean the history too, run `ensemble disconnect` on every "
            "machine, redact here, and connect under a new --name (the others with --adopt).",
        )
    try:
        with store.lock(name=SEARCH_LOCK_NAME), store.lock():
            redaction, event = store.use_index(
                lambda index: decide(store.start_draft(Snapshot(index, store.workspace)))
            )
            for path in _list_copies(Path(store.folder)):
                clean_file(path, redaction)
            clean_work(redaction)
            _replace_journal(store, redaction, event)
            refresh_spare(store.workspace.root, is_exact=True)
            store.use_index(lambda _: None, rebuild=True)
    except OSError as error:
        raise EnsembleError(
            "io_error",
            f"Cannot rewrite {error.filename or store.folder}: {error.strerror}. "
            "Some copies may be left.",
            hint="Put that right, then run the command again.",
            value=store.folder,
        ) from error
    return event


def _list_copies(ledger: Path) -> Iterator[Path]:
    for top in ledger.iterdir():
        if top.name not in _LEFT_ALONE:
            yield from (one for one in (top, *top.rglob("*")) if one.is_file())


def clean_file(path: Path, redaction: Redaction) -> None:
    if ".sqlite" in path.name:
        # An index keeps text in pieces and in free pages. It is built again from the journal.
        disk.remove_file(str(path))
    else:
        text = disk.read_view(str(path))
        cleaned = _clean_content(text, redaction)
        if cleaned == text:
            return
        disk.replace_file(str(path), disk.encode_view(cleaned), durable=True)
    disk.sync_folder(str(path.parent))


def _clean_content(text: str, redaction: Redaction) -> str:
    if not text.lstrip().startswith(("{", "[")):
        return redaction.clean_view(text)
    if redaction.clean_text(text) == text:
        return text
    try:
        return format_json(redaction.clean_value(parse_json(text))) + "\n"
    except (ValueError, RecursionError):
        lines = disk.encode_view(text).splitlines(keepends=True)
        cleaned = b"".join(_clean_line(line, redaction) for line in lines)
        return cleaned.decode("utf-8", "surrogateescape")


def _clean_line(raw: bytes, redaction: Redaction) -> bytes:
    """A line without the text keeps its bytes. A torn one is cleaned as plain text."""
    entries = split_line(raw)
    cleaned = [
        redaction.clean_text(line) if event is None else _clean_event(line, event, redaction)
        for line, event in entries
    ]
    if cleaned == [line for line, _ in entries]:
        return raw
    return "".join(line + "\n" for line in cleaned).encode()


def _clean_event(line: str, event: object, redaction: Redaction) -> str:
    try:
        cleaned = redaction.clean_value(event)
    except RecursionError:
        return redaction.clean_text(line)
    return line if cleaned == event else format_json(cleaned)


def _copy_lines(source: BinaryIO, target: BinaryIO, redaction: Redaction) -> None:
    line = b"\n"
    for raw in source:
        target.write(line := _clean_line(raw, redaction))
    target.write(b"" if line.endswith(b"\n") else b"\n")


def _replace_journal(store: Store, redaction: Redaction, event: RedactEvent) -> None:
    scratch = os.path.join(store.folder, _SCRATCH_NAME)
    disk.replace_file(scratch, b"")
    with open(store.journal.path, "rb") as source:
        try:
            with open(scratch, "ab") as target:
                _copy_lines(source, target, redaction)
                target.write(format_json(event).encode() + b"\n")
                target.flush()
                sync_descriptor(target.fileno())
            if IS_WINDOWS:
                # There, a file that anyone has open cannot be replaced.
                source.close()
            swap_in(scratch, store.journal.path)
        except OSError:
            disk.remove_file(scratch)
            raise
        disk.sync_folder(store.folder)
        # A v1 program takes no lock, and may have added to the old file meanwhile.
        rest = () if source.closed else source
        if late := [line for raw in rest for line, _ in split_line(_clean_line(raw, redaction))]:
            store.journal.append(late)
