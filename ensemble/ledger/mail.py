"""Sending and receiving."""

from __future__ import annotations

import os
import time

from ensemble.core.errors import EnsembleError
from ensemble.core.names import HUMAN
from ensemble.sessions.identity import NO_MAIL_VARIABLE
from ensemble.store.presence import locate_sessions
from ensemble.store.project import LedgerBase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from threading import Event as Flag

    from ensemble.core.records import Brief, Event, Inbox, Wake
    from ensemble.store.snapshot import Snapshot


class _ReadersChanged(Exception):
    """Ends a hand-over before its mail is marked as read."""


class MailMethods(LedgerBase):
    def send(
        self,
        to: str,
        body: str,
        *,
        agent: str | None = None,
        type: str = "handoff",
        reply_to: str | None = None,
        refs: Sequence[str] = (),
        key: str | None = None,
        give: Sequence[str] = (),
        new: bool = False,
    ) -> Event:
        """Send a message and return its event; the id is under `messageId`.

        A repeat with the same `key` returns the first event. `give` moves claims to the
        recipient in the same transaction. `new` allows a name that looks like a typo.
        """
        from ensemble.core import mail

        actor = self.identify(agent)
        areas, placed = self.resolve_areas(give), self._place_refs(refs)
        return self.store.write(
            lambda draft: mail.send(
                draft,
                actor.name,
                to,
                body,
                kind=type,
                reply_to=reply_to,
                refs=placed,
                key=key,
                give=areas,
                new=new,
                is_person=actor.is_person,
            )
        )

    def note(self, body: str, *, agent: str | None = None, refs: Sequence[str] = ()) -> Event:
        """Add a note to the blackboard."""
        from ensemble.core import mail

        name, placed = self.identify(agent).name, self._place_refs(refs)
        return self.store.write(lambda draft: mail.note(draft, name, body, refs=placed))

    def ack(self, message_id: str, body: str = "", *, agent: str | None = None) -> Event:
        """Confirm that a message arrived. Like every id, this one may be a unique prefix."""
        from ensemble.core import mail

        name = self.identify(agent).name
        return self.store.write(lambda draft: mail.ack(draft, name, message_id, body))

    def done(
        self,
        message_id: str,
        body: str = "",
        *,
        agent: str | None = None,
        failed: bool = False,
        refs: Sequence[str] = (),
    ) -> Event:
        """End a message, and release the claims given or taken for it."""
        from ensemble.core import mail

        name, placed = self.identify(agent).name, self._place_refs(refs)
        return self.store.write(
            lambda draft: mail.done(draft, name, message_id, body, failed=failed, refs=placed)
        )

    def inbox(
        self,
        *,
        agent: str | None = None,
        since_last_read: bool = False,
        clear: bool | None = None,
        peek: bool = False,
        deliver: Callable[[Inbox], None] | None = None,
    ) -> Inbox:
        """Read retained mail and archive it; with `since_last_read`, read new mail and keep it.

        Mail is marked as read only after `deliver` has returned. `peek` marks nothing.
        """
        from ensemble.ledger.inbox import select_inbox
        from ensemble.store.delivery import hand_over

        readers = self.list_readers(agent)
        archive = not peek and (not since_last_read if clear is None else clear)

        def select(snapshot: Snapshot) -> tuple[Inbox, dict[str, list[str]]]:
            inbox, shown = select_inbox(
                snapshot, readers, since_last_read=since_last_read, clear=archive
            )
            return inbox, {} if peek else shown

        inbox = hand_over(
            self.store,
            () if peek else readers,
            select,
            deliver,
            clear=archive,
            since_last_read=since_last_read,
        )
        if not peek:
            self.enrol(inbox["agent"])
        return inbox

    def brief(
        self, *, agent: str | None = None, deliver: Callable[[Brief], None] | None = None
    ) -> Brief:
        """Give what an agent needs at start-up. The mail that it holds is marked as read."""
        from ensemble.store.briefing import select_brief
        from ensemble.store.delivery import hand_over

        readers, now = self.list_readers(agent), self.stamp_now()
        brief = hand_over(
            self.store, readers, lambda snapshot: select_brief(snapshot, readers, now), deliver
        )
        self.enrol(brief["agent"])
        return brief

    def wait(
        self,
        message_id: str | None = None,
        *,
        agent: str | None = None,
        timeout_seconds: float | None = None,
        deliver: Callable[[Wake], None] | None = None,
        cancel: Flag | None = None,
    ) -> Wake:
        """Sleep until a message ends or other mail needs an answer; with no id, until any mail.

        Setting `cancel` ends the wait as a timeout does.
        """
        from ensemble.ledger.waiting import wait_for_mail

        readers, started = self.list_readers(agent), time.monotonic()
        self.mark_seen(readers[0])

        def check(wake: Wake) -> None:
            # The session that the waiter stood in for may have come back meanwhile.
            if wake["mail"] and not set(readers) <= set(self.list_readers(agent)):
                raise _ReadersChanged
            if deliver:
                deliver(wake)

        try:
            checked = check if len(readers) > 1 else deliver
            return wait_for_mail(self.store, readers, message_id, timeout_seconds, checked, cancel)
        except _ReadersChanged:
            spent = time.monotonic() - started
            left = None if timeout_seconds is None else max(timeout_seconds - spent, 0)
        return self.wait(
            message_id, agent=agent, timeout_seconds=left, deliver=deliver, cancel=cancel
        )

    def list_readers(self, agent: str | None) -> list[str]:
        """Name the inboxes that a caller reads, its own first.

        The person also reads that of `human`, and a session those that it stands in for.
        """
        if self.environ.get(NO_MAIL_VARIABLE) == "1":
            raise EnsembleError(
                "no_mail",
                "This session was started for one handoff, and takes no other mail.",
                hint="Read that handoff's thread with: ensemble show ID",
            )
        actor = self.identify(agent)
        if actor.is_person:
            return [actor.name] if actor.name.lower() == HUMAN else [actor.name, HUMAN]
        # Most callers stand in for nobody, and are spared a look at every session.
        has_sessions = os.path.isdir(locate_sessions(self.workspace.ledger))
        if not (actor.session.covers if actor.session else has_sessions):
            return [actor.name]
        from ensemble.sessions.stand_ins import list_covered_in_command

        return [actor.name, *list_covered_in_command(self, actor.name)]

    def enrol(self, name: str) -> None:
        """Make an agent that has only read so far show in `status`, without an event."""
        from ensemble.store.mailboxes import Mailbox

        self.mark_seen(name)
        mailbox = Mailbox(self.workspace.ledger, name)
        try:
            if not os.path.isdir(mailbox.folder):
                with self.store.lock(0.1):
                    mailbox.create(self.stamp_now())
        except (OSError, EnsembleError):
            pass

    def _place_refs(self, refs: Sequence[str]) -> list[str]:
        if not refs:
            return []
        from ensemble.ledger.refs import place_refs

        return place_refs(self.store, [refs] if isinstance(refs, str) else refs)
