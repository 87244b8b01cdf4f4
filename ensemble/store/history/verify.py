"""Comparing the index and the views with the journal."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import zip_longest

from ensemble.core.event_types import Post
from ensemble.core.events import is_known_action, is_well_formed
from ensemble.core.limits import JOURNAL_LINE_BYTES_MAX
from ensemble.core.mail.blocks import BOARD_TITLE, render_view_block
from ensemble.store.fold import Fold
from ensemble.store.index.database import Index, may_be_damage
from ensemble.store.journal.file import CUT_SHORT, Position, measure_stamp, split_line
from ensemble.store.snapshot import Snapshot
from ensemble.store.transaction import Store
from ensemble.store.views import block_files
from ensemble.store.views.agent_state import read_state
from ensemble.store.views.block_pieces import sift_view
from ensemble.store.views.mailboxes import Mailbox
from ensemble.store.views.writing import Views

# A v1 claim's area is worked out from the disk when it is folded, so areas are not compared.
_COMPARED_COLUMNS = {"claims": "seq, holder, path, expires_at, handoff"}
_CONFLICT_MARKS = ("<<<<<<<", "|||||||", "=======", ">>>>>>>")
CONFLICT_MARKER = "a conflict marker of git"


def list_journal_faults(store: Store) -> Iterator[dict[str, int | str]]:
    """Give each line that counts for nothing, with its number and the reason."""
    position, end = Position(), measure_stamp(store.journal.stamp())
    suspects: dict[int, str] = {}
    for entries in store.journal.scan(position, end):
        for line, event in entries:
            if event is None:
                is_marker = line.startswith(_CONFLICT_MARKS)
                suspects[hash(line)] = CONFLICT_MARKER if is_marker else "not a JSON object"
            elif event is CUT_SHORT:
                suspects[hash(line)] = "part of a command that was cut short"
            elif is_known_action(event) and not is_well_formed(event):
                suspects[hash(line)] = "a field is missing or of the wrong kind"
    if not suspects and position.offset >= end:
        return
    with open(store.journal.path, "rb") as file:
        offset, number = 0, 1
        while raw := file.readline(JOURNAL_LINE_BYTES_MAX):
            keys = [hash(line) for line, _ in split_line(raw)]
            reasons = [suspects[key] for key in keys if key in suspects]
            if reasons or (position.offset <= offset < end and raw.strip()):
                yield {"line": number, "error": reasons[0] if reasons else "unfinished"}
            offset, number = offset + len(raw), number + raw.endswith(b"\n")


def is_index_true(store: Store) -> bool | None:
    """Fold the journal afresh and compare. Gives nothing where there is no index to check."""
    try:
        with Index.open(store.folder) as shared:
            copy = shared.copy_to_scratch()
    except Exception as error:
        if not may_be_damage(error):
            raise
        return None
    with copy, Index.create_scratch() as fresh:
        fold = Fold(fresh.connection, store.workspace)
        for entries in store.journal.scan(fresh.position, copy.position.offset):
            for line, event in entries:
                fold.apply(line, event)
        fold.finish()
        try:
            if copy.connection.execute("PRAGMA integrity_check").fetchone() != ("ok",):
                return False
            return all(
                one == other
                for sql in _list_comparisons(fresh)
                for one, other in zip_longest(
                    copy.connection.execute(sql), fresh.connection.execute(sql)
                )
            )
        except Exception as error:
            if not may_be_damage(error):
                raise
            return False


def _list_comparisons(index: Index) -> list[str]:
    """A table is read in the order of its key."""
    names = index.connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
    return [
        f"SELECT {_COMPARED_COLUMNS.get(name, '*')} FROM {name} NOT INDEXED"
        for (name,) in names
        if name != "progress"
    ]


def _iterate_block_views(snapshot: Snapshot) -> Iterator[tuple[str, str, list[Post]]]:
    """Give each Markdown view's path and title, and the events whose blocks it lacks."""

    def find_missing(path: str, list_events: Callable[[], Iterator[Post]]) -> list[Post]:
        return sorted(sift_view(path, list_events)[1], key=lambda one: one["ts"])

    board = Views(snapshot).board
    yield board, BOARD_TITLE, find_missing(board, snapshot.iterate_notes)
    for agent in snapshot.list_journalled_agents():
        if agent.listed:
            box = Mailbox(snapshot.workspace.ledger, agent.name)
            for path, title, retained in ((box.inbox, box.title, True), (box.archive, "", False)):
                sends = partial(
                    snapshot.iterate_sends, box.name, retained=retained, from_seq=agent.first_seq
                )
                yield path, title, find_missing(path, sends)


def list_view_faults(snapshot: Snapshot) -> list[str]:
    ledger, views = snapshot.workspace.ledger, Views(snapshot)
    faults = [
        f"{os.path.relpath(path, ledger)} lacks {len(missing)} entry(ies) of the journal"
        for path, _, missing in _iterate_block_views(snapshot)
        if missing
    ]
    faults += [
        f"agents/{agent.name}/state.json is missing or not a JSON object"
        for agent in snapshot.list_journalled_agents()
        if agent.listed and read_state(ledger, agent.name) is None
    ]
    found, true = views.read_claims(), views.map_claims()
    if found is None or _list_owners(found) != _list_owners(true):
        faults.append("worktrees.json does not list the claims of the journal")
    return faults


def _list_owners(claims: Mapping[str, Mapping[str, object]]) -> dict[str, str]:
    return {path: str(entry.get("agent")).lower() for path, entry in claims.items()}


def restore_blocks(snapshot: Snapshot) -> None:
    """Append the true block wherever one was edited or removed. The edited text stays."""
    for path, title, missing in _iterate_block_views(snapshot):
        for event in missing:
            block_files.append_text(path, title, render_view_block(event))
