"""The live claims without the index: the checkpoint's, and what the journal has added since.

Folding a long journal takes seconds, and a hook has one. So the journal is searched backwards
for the few lines that still bear on a claim, and only those go through the fold.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from io import BytesIO
from itertools import pairwise
from typing import BinaryIO

from ensemble.core.event_types import JournalRecord
from ensemble.core.events import CLAIM_ACTIONS, is_well_formed
from ensemble.core.formats.jsontext import format_json
from ensemble.core.limits import JOURNAL_LINE_BYTES_MAX
from ensemble.store.checkouts.workspace import Workspace
from ensemble.store.fold import Fold
from ensemble.store.index.database import Index
from ensemble.store.journal import file as journal
from ensemble.store.journal.checkpoint import StoreCheckpoint, load_checkpoint

_CHUNK_BYTES = 2 * 1024 * 1024
# How far before the checkpoint the acks of a claim's handoff are looked for.
_ACK_BYTES_MAX = 64 * 1024 * 1024
_STRING = rb'"[^"\\\n]*(?:\\.[^"\\\n]*)*"'
# In a line of another form the last two groups are empty, and the line is folded regardless.
_CLAIM = re.compile(
    rb'"action": ?"(claim|claim_update|release|init)"'
    rb'(?:, ?"agent": ?(%b), ?"path": ?(%b(?:, ?"area": ?\{"\w+": ?%b[^{}\n]*\})?))?'
    % (_STRING, _STRING, _STRING)
)
_FORMER = re.compile(rb'"previous": ?\{(?:"agent": ?(%b))?' % _STRING)

# The byte at which an event's line starts, the event's text, and the event.
Found = tuple[int, str, JournalRecord]


def recall_claims(workspace: Workspace) -> Index:
    """Give a private index of the live claims, and of the steps of the handoffs they are for."""
    checkpoint, source = load_checkpoint(workspace.ledger), journal.Journal(workspace.ledger)
    with open(source.path, "rb") if os.path.exists(source.path) else BytesIO() as file:
        scan, start = _BackwardScan(file), checkpoint.position.offset
        recent = _drop_idle_releases(scan.find_claims(start), checkpoint)
        claims = [*checkpoint.claims, *(event for _, _, event in recent)]
        handoffs = {str(event["for"]) for event in claims if event.get("for")}
        steps = list(scan.find_steps(handoffs, max(start - _ACK_BYTES_MAX, 0)))
    entries = [
        *(one for one in steps if one[0] < start),
        *((start - 1, format_json(event), event) for event in checkpoint.claims),
        *(one for one in steps if one[0] >= start),
        *recent,
    ]
    index = Index.create_scratch(may_spill=False)
    index.connection.executemany("INSERT INTO roots VALUES (?)", zip(checkpoint.roots, strict=True))
    fold = Fold(index.connection, workspace)
    for _, line, event in sorted(entries, key=lambda one: one[0]):
        fold.apply(line, event)
    fold.finish()
    return index


def _name_slot(event: JournalRecord) -> str:
    """Give what a claim and its release have in common, from whichever checkout or machine."""
    area = event.get("area")
    path = area.get("resource") or area.get("path") if isinstance(area, dict) else event.get("path")
    return str(path or "").replace("\\", "/").rstrip("/").rpartition("/")[2].casefold()


def _drop_idle_releases(found: list[Found], checkpoint: StoreCheckpoint) -> list[Found]:
    grants = [*checkpoint.claims, *(one[2] for one in found if one[2]["action"] != "release")]
    slots = {_name_slot(event) for event in grants}
    slots |= {_name_slot({"path": event.get("path")}) for event in grants}
    # The project's root has no name of its own, and a v1 program calls it by its folder's.
    return [
        one
        for one in found
        if one[2]["action"] != "release" or _name_slot(one[2]) in slots or not _name_slot(one[2])
    ]


class _BackwardScan:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._end = file.seek(0, 2)
        self._wholes: dict[str, bool] = {}

    def find_claims(self, start: int) -> list[Found]:
        """List the claim and `init` events from `start` on, but for those undone later."""
        found: list[Found] = []
        seen: set[tuple[bytes, bytes, bytes | None]] = set()
        for offset, chunk in self._iterate_chunks(start):
            taken_from = len(chunk)
            for match in reversed(list(_CLAIM.finditer(chunk))):
                at, after = match.span()
                action, agent, subject = match.groups()
                line_end = chunk.find(b"\n", after)
                former = _FORMER.search(chunk, after, line_end if line_end > 0 else len(chunk))
                holder = former[1] if former else agent
                # Each event empties the slot of its former holder, and a claim fills its agent's.
                slots = (subject, holder, holder if action == b"release" else agent)
                if at >= taken_from or slots in seen:
                    continue
                taken_from = chunk.rfind(b"\n", 0, at) + 1
                counted, is_alone = self._read_line(offset, chunk, taken_from)
                found += [one for one in counted if one[2]["action"] in (*CLAIM_ACTIONS, "init")]
                if counted and is_alone and subject and holder:
                    seen.add(slots)
        return found

    def find_steps(self, handoffs: set[str], start: int) -> Iterator[Found]:
        """Give the other events that name these messages: one that ends it frees its claims."""
        if not handoffs:
            return
        pattern = re.compile("|".join(map(re.escape, handoffs)).encode())
        for offset, chunk in self._iterate_chunks(start):
            for first in {
                chunk.rfind(b"\n", 0, one.start()) + 1 for one in pattern.finditer(chunk)
            }:
                counted, _ = self._read_line(offset, chunk, first)
                yield from (one for one in counted if one[2]["action"] not in CLAIM_ACTIONS)

    def _iterate_chunks(self, start: int) -> Iterator[tuple[int, bytes]]:
        """Give whole lines, the last chunk first."""
        bounds = [start]
        while bounds[-1] < self._end:
            self._file.seek(bounds[-1] + _CHUNK_BYTES)
            self._file.readline(JOURNAL_LINE_BYTES_MAX)
            bounds.append(min(self._file.tell(), self._end))
        for first, end in reversed(list(pairwise(bounds))):
            self._file.seek(first)
            yield first, self._file.read(end - first)

    def _read_line(self, offset: int, chunk: bytes, first: int) -> tuple[list[Found], bool]:
        """Give the events of a line that count, and whether it holds just one entry."""
        end = chunk.find(b"\n", first) + 1 or len(chunk)
        entries = journal.split_line(chunk[first:end])
        counted: list[Found] = [
            (offset + first, line, event)
            for line, event in entries
            if event and is_well_formed(event) and self._is_committed(event, offset + end)
        ]
        return counted, len(entries) == 1

    def _is_committed(self, event: JournalRecord, next_line: int) -> bool:
        """One of several events counts only if its command's last one was written too."""
        mark = journal.read_mark(event)
        if mark is None or mark[1] >= mark[2]:
            return True
        key = str(mark[0])
        if key not in self._wholes:
            self._file.seek(next_line)
            raw = b""
            for _ in range(mark[2] - mark[1]):
                if not (raw := self._file.readline(JOURNAL_LINE_BYTES_MAX)):
                    break
            marks = [journal.read_mark(last) for _, last in journal.split_line(raw)]
            self._wholes[key] = (mark[0], mark[2], mark[2]) in marks
        return self._wholes[key]
