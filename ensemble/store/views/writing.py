"""The files that people and v1 programs read. All are written under the ledger's lock."""

from __future__ import annotations

import os

from ensemble.core.claims.claim import map_claims
from ensemble.core.formats.jsontext import format_json, parse_json
from ensemble.core.mail.blocks import BOARD_TITLE, render_view_block
from ensemble.core.names import Name
from ensemble.store import disk
from ensemble.store.rescue import rescue_file
from ensemble.store.views import block_files
from ensemble.store.views.mailboxes import Mailbox

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.core.claims.entries import ClaimEntry
    from ensemble.core.draft import Drafted
    from ensemble.core.event_types import ReadEvent, SendEvent
    from ensemble.store.fold import Changes
    from ensemble.store.snapshot import Snapshot

BOARD_NAME = "blackboard.md"
CLAIMS_NAME = "worktrees.json"
# Earlier than any lease ends, later than the end given to a finished handoff's claims: the
# view lists a lease until its expiry is journalled.
_BEFORE_ANY_EXPIRY = "1"


class Views:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._ledger = snapshot.workspace.ledger
        self.board = os.path.join(self._ledger, BOARD_NAME)
        self.claims = os.path.join(self._ledger, CLAIMS_NAME)

    def extend(self, events: Sequence[Drafted]) -> None:
        """Write out events that this process has just appended, which no view holds yet."""
        if notes := [render_view_block(event) for event in events if event["action"] == "note"]:
            block_files.append_text(self.board, BOARD_TITLE, "".join(notes))
        mail: dict[str, list[SendEvent]] = {}
        for event in events:
            if event["action"] == "send":
                if not event.get("offered"):
                    mail.setdefault(Name(event["to"]), []).append(event)
            elif event["action"] != "note":
                self._deliver(mail)
            if event["action"] == "init":
                self._open_mailbox(event["actor"]).create(event["ts"])
            elif event["action"] == "retire":
                mailbox = self._open_mailbox(event["agent"])
                mailbox.create(event["ts"])
                mailbox.move_to_retired(event)
            elif event["action"] == "inbox_read" or event["action"] == "inbox_clear":
                self._record_read(event)
        self._deliver(mail)

    def _deliver(self, mail: dict[str, list[SendEvent]]) -> None:
        """Empty `mail` into the inboxes, with one append for each."""
        while mail:
            sends = mail.popitem()[1]
            self._open_mailbox(sends[0]["to"]).deliver(sends)

    def _open_mailbox(self, name: str) -> Mailbox:
        agent = self._snapshot.find_journalled_agent(name)
        return Mailbox(self._ledger, agent.name if agent else name)

    def _record_read(self, event: ReadEvent) -> None:
        agent = self._snapshot.find_journalled_agent(event["agent"])
        if agent and agent.listed:
            mailbox = Mailbox(self._ledger, agent.name)
            mailbox.create(agent.since)
            mailbox.update_state(agent, self._snapshot)
            if event["action"] == "inbox_clear":
                mailbox.sweep(self._snapshot, event["ts"])

    def repair(self, changes: Changes | None) -> None:
        """Add whatever is missing from the views that `changes` touched, or from all of them."""
        snapshot = self._snapshot
        if changes is None or changes.notes:
            block_files.add_missing_blocks(self.board, BOARD_TITLE, snapshot.iterate_notes())
        for agent in snapshot.list_journalled_agents():
            if changes is not None and agent.name not in changes.agents:
                continue
            mailbox = Mailbox(self._ledger, agent.name)
            if agent.listed:
                mailbox.repair(agent, snapshot, changes.first_seq if changes else 0)
                continue
            if agent.retired and (retirement := snapshot.find_retirement(agent.first_seq)):
                mailbox.move_to_retired(retirement)
            mailbox.sweep_if_stale(agent, snapshot)

    def map_claims(self) -> dict[str, ClaimEntry]:
        snapshot = self._snapshot
        return map_claims(snapshot.list_claims(_BEFORE_ANY_EXPIRY), snapshot.workspace)

    def read_claims(self) -> dict[str, dict[str, object]] | None:
        """Give what `worktrees.json` holds, or nothing if it is not a map of claims."""
        try:
            found = parse_json(disk.read_view(self.claims))
        except ValueError:
            return None
        is_map = isinstance(found, dict) and all(isinstance(one, dict) for one in found.values())
        return found if is_map else None

    def write_claims(self, last_stamp: str) -> str:
        """Rewrite `worktrees.json`, which we left at `last_stamp`, and give its new stamp."""
        claims = self.map_claims()
        if disk.stamp_file(self.claims) != last_stamp and self._holds_typed_claims(claims):
            rescue_file(self._ledger, self.claims)
        lines = [f"\n  {format_json(path)}: {format_json(entry)}" for path, entry in claims.items()]
        text = "{" + ",".join(lines) + ("\n}\n" if lines else "}\n")
        disk.replace_file(self.claims, text.encode())
        return disk.stamp_file(self.claims)

    def _holds_typed_claims(self, claims: dict[str, ClaimEntry]) -> bool:
        found = self.read_claims()
        if found is None:
            return True
        for path, entry in found.items():
            known = claims.get(path)
            if known is None and not self._snapshot.was_claimed(path):
                return True
            if entry.keys() - _ENTRY_FIELDS or (known and _is_reworded(entry, known)):
                return True
        return False


_ENTRY_FIELDS = {"agent", "since", "previous", "reason", "for", "shared", "auto", "expiresAt"}
_ENTRY_FIELDS |= {"resource", "checkout", "holders"}


def _is_reworded(entry: dict[str, object], known: ClaimEntry) -> bool:
    is_same_claim = entry.get("since") == known["since"]
    return is_same_claim and any(entry.get(key) != known.get(key) for key in ("agent", "reason"))
