"""Finding things again: the board, the listings and a search."""

from __future__ import annotations

from itertools import islice

from ensemble.core.errors import EnsembleError
from ensemble.core.events import is_routine, summarise
from ensemble.core.formats.times import parse_since
from ensemble.core.limits import SEARCH_CHARS_MAX
from ensemble.core.mail.blocks import BOARD_TITLE, render_view_block, subtract_blocks
from ensemble.core.mail.sending import check_type
from ensemble.core.names import check_name
from ensemble.core.text import check_text
from ensemble.store import disk
from ensemble.store.history.recall_queries import iterate_latest
from ensemble.store.project import Project, check_limit
from ensemble.store.views.writing import Views

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.event_types import JournalRecord
    from ensemble.core.reports import Message, TimelineRow
    from ensemble.store.history.search import Hit
    from ensemble.store.snapshot import Snapshot

# What `search --type` takes besides the types of mail.
_OTHER_TYPES = ("done", "change", "task")


def read_since(project: Project, since: str | None) -> str | None:
    return None if since is None else parse_since(since, project.store.clock())


def read_board(project: Project, since: str | None) -> str:
    """With `since`, only the notes from then on: typed text has no time."""
    start = read_since(project, since)

    def query(snapshot: Snapshot) -> str:
        if start:
            recent = (note for note in snapshot.iterate_notes() if note["ts"] >= start)
            return BOARD_TITLE + "".join(map(render_view_block, recent))
        text = disk.read_view(Views(snapshot).board) or BOARD_TITLE
        _, missing = subtract_blocks(text, snapshot.iterate_notes())
        return text + "".join(map(render_view_block, sorted(missing, key=lambda note: note["ts"])))

    return project.store.read(query)


def list_messages(
    project: Project, limit: int, only_open: bool, since: str | None
) -> list[Message]:
    """With `since`, those that were sent, acked, answered or ended from then on."""
    start, most = read_since(project, since), check_limit(limit)

    def query(snapshot: Snapshot) -> list[Message]:
        if start is None:
            return snapshot.list_messages(most, only_open=only_open)
        records = iterate_latest(snapshot, start)
        named = {str(one.get(key)) for one in records for key in ("messageId", "replyTo")}
        found = [one for one in map(snapshot.find_message, filter(str.isascii, named)) if one]
        order = snapshot.find_positions(one["messageId"] for one in found)
        found.sort(key=lambda one: abs(order[one["messageId"]]))
        return [one for one in found if not (only_open and one["status"] == "done")][-most:]

    return project.store.read(query)


def list_events(
    project: Project, limit: int, since: str | None, *, routine: bool = True
) -> list[TimelineRow]:
    """Without `routine`, ordinary edits and read receipts are left out, and not counted."""
    start = read_since(project, since)

    def query(snapshot: Snapshot) -> list[JournalRecord]:
        shown = (one for one in iterate_latest(snapshot, start) if routine or not is_routine(one))
        return list(islice(shown, check_limit(limit) or None))

    return [
        {"ts": one.get("ts"), "action": one.get("action"), "summary": summarise(one), "record": one}
        for one in reversed(project.store.read(query))
    ]


def search(
    project: Project, text: str, sender: str | None, kind: str | None, since: str | None, limit: int
) -> tuple[list[Hit], list[Hit]]:
    """Give the matches of whole words, and then those inside longer words."""
    # sqlite-utils takes three times as long to load as any other listing takes to run.
    from ensemble.core.recall.search_terms import read_terms
    from ensemble.store.history.search import SearchFilter, search_events

    terms = read_terms(check_text(text, "search text", SEARCH_CHARS_MAX))
    if not terms:
        raise EnsembleError(
            "empty_search", "There is nothing to search for.", hint="Try: ensemble search auth.py"
        )
    if kind is not None:
        kind = kind.lower() if kind.lower() in _OTHER_TYPES else check_type(kind)
    name = None if sender is None else check_name(sender)
    wanted = SearchFilter(name, kind, read_since(project, since))
    return search_events(project.store, terms, wanted, check_limit(limit))
