"""Finding things again: the board, a thread, a search, the whole story."""

from __future__ import annotations

from ensemble.core.blocks import BOARD_TITLE, render_view_block, subtract_blocks
from ensemble.core.errors import EnsembleError
from ensemble.core.event_types import Post
from ensemble.core.limits import SEARCH_CHARS_MAX
from ensemble.core.mail import check_type
from ensemble.core.names import check_name
from ensemble.core.records import Story
from ensemble.core.search_terms import fold_text, read_terms
from ensemble.core.story import tell_story
from ensemble.core.text import check_text
from ensemble.core.times import format_time, parse_duration, parse_time
from ensemble.store import disk
from ensemble.store.search import SearchFilter, search_events
from ensemble.store.snapshot import Snapshot
from ensemble.store.transaction import Store
from ensemble.store.views import Views


def read_board(snapshot: Snapshot) -> str:
    text = disk.read_view(Views(snapshot).board) or BOARD_TITLE
    _, missing = subtract_blocks(text, snapshot.iterate_notes())
    return text + "".join(map(render_view_block, sorted(missing, key=lambda note: note["ts"])))


def read_story(snapshot: Snapshot, agent: str | None, now: str) -> Story:
    return tell_story(
        snapshot.list_messages(),
        snapshot.iterate_notes(),
        snapshot.iterate_endings(),
        [claim.to_report(snapshot.workspace) for claim in snapshot.list_claims(now)],
        {one.name.lower() for one in snapshot.list_journalled_agents() if one.retired},
        None if agent is None else check_name(agent),
    )


def search(
    store: Store, text: str, sender: str | None, kind: str | None, since: str | None, limit: int
) -> list[Post]:
    text = check_text(text, "search text", SEARCH_CHARS_MAX)
    if not fold_text(text).strip():
        raise EnsembleError(
            "empty_search", "There is nothing to search for.", hint="Try: ensemble search auth.py"
        )
    wanted = SearchFilter(
        sender and check_name(sender),
        None if kind is None else check_type(kind),
        None if since is None else _read_since(since, store.clock()),
    )
    whole, partial = search_events(store, read_terms(text), wanted, limit)
    return whole + partial


def _read_since(since: str, now: float) -> str:
    moment = parse_time(since) if "-" in since else None
    return format_time(now - parse_duration(since) if moment is None else moment)
